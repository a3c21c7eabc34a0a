// Code, globals and other words that are no objects.
#pragma once

#include "commands/output/json_writer.h"
#include "runtime-model/analysis/names/word_meaning.h"

namespace objc_isa {

// "0x102a44018 aFunction in Scenario"
std::string describeCode(const Symbol& code, std::string_view saidAlready = {});
// symbol, offset, label, symbol_origin, image
void symbolFields(JsonWriter& json, const Symbol& symbol);
// what, meaning, and whichever of the rest apply. The class is left to the caller.
void meaningFields(JsonWriter& json, const WordMeaning& meaning);

}  // namespace objc_isa
