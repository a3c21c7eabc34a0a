// Pointers to code and objects, and the references between objects, as text and JSON.
#pragma once

#include "commands/output/common.h"
#include "commands/output/json_writer.h"
#include "runtime-model/analysis/heap/heap_link.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {

// "0x102a44018 aFunction in Scenario"
std::string describeCode(const Symbol& code);
// "0x6000012058a0  Son", "nil"
std::string describeObject(const Runtime& runtime, uint64_t word);

void writeLinks(JsonWriter& json, std::string_view key, std::span<const HeapLink> links);
std::string holderName(const HeapLink& link);
std::string ownershipName(const HeapLink& link);
void addLinkRows(Table& table, std::span<const HeapLink> links);

}  // namespace objc_isa
