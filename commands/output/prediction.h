#pragma once

#include "commands/output/reply.h"
#include "runtime-model/analysis/dispatch/prediction_view.h"

namespace objc_isa {

// `swizzled` unless it is false, and `original_imp`.
void writeSwizzle(JsonWriter& json, const CompiledImp& compiled);

// The winner's name, or "the cached IMP" where no list has it.
std::string landingName(const PredictionView& view);
// Absent if the send lands in a method.
std::optional<std::string> whyNoMethod(const Prediction& prediction);

void writePredictionJson(JsonWriter& json, const PredictionView& view);
void writePredictionText(TextWriter& text, const PredictionView& view, bool hasRun);

}  // namespace objc_isa
