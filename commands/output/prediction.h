#pragma once

#include "commands/output/reply.h"
#include "runtime-model/analysis/dispatch/dispatch.h"

namespace objc_isa {

// `swizzled` unless it is false, and `original_imp`.
void writeSwizzle(JsonWriter& json, const CompiledImp& compiled);

void writePredictionJson(JsonWriter& json, const Runtime& runtime, const Send& send, const Prediction& prediction);
void writePredictionText(TextWriter& text, const Runtime& runtime, const Send& send, const Prediction& prediction);

inline void writePrediction(Reply& reply, const Runtime& runtime, const Send& send, const Prediction& prediction) {
  reply.noteAll(prediction.notes);
  if (!reply.isJson()) return writePredictionText(reply.text(), runtime, send, prediction);
  if (prediction.outcome == Outcome::Unknown) reply.note(prediction.reason);
  writePredictionJson(reply.json(), runtime, send, prediction);
}

}  // namespace objc_isa
