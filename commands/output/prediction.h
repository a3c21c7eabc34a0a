#pragma once

#include "commands/output/reply.h"
#include "runtime-model/analysis/dispatch/prediction_view.h"

namespace objc_isa {

// `swizzled` unless it is false, and `original_imp`.
void writeSwizzle(JsonWriter& json, const CompiledImp& compiled);

void writePredictionJson(JsonWriter& json, const PredictionView& view);
void writePredictionText(TextWriter& text, const PredictionView& view);

inline void writePrediction(Reply& reply, const PredictionView& view) {
  reply.noteAll(view.prediction.notes);
  if (!reply.isJson()) return writePredictionText(reply.text(), view);
  if (view.prediction.outcome == Outcome::Unknown) reply.note(view.prediction.reason);
  writePredictionJson(reply.json(), view);
}

}  // namespace objc_isa
