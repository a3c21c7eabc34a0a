#include "runtime-model/analysis/crash/report_binaries.h"

#include "runtime-model/symbols/symbols.h"

namespace objc_isa::crash {
namespace {

// A fleet's reports name many builds, and each open file costs address space.
constexpr size_t kImagesKept = 2048;

// Data lies past the text that a report lists, so this goes by the last image that starts before it.
const ReportedImage* imageBefore(const CrashRecord& record, Address address) {
  const ReportedImage* best = nullptr;
  for (const ReportedImage& image : record.images) {
    if (image.uuid && image.text.start <= address && (best == nullptr || image.text.start > best->text.start))
      best = &image;
  }
  return best;
}

}  // namespace

const OpenedRuntime* ReportBinaries::binaryOf(const ReportedImage* image) {
  if (image == nullptr) return nullptr;
  if (binaries_.size() >= kImagesKept) binaries_.clear();
  const auto [entry, isNew] = binaries_.try_emplace(image->uuid);
  if (isNew) entry->second = OpenedRuntime::ofBinary(finder_, image->uuid, image->name);
  return entry->second.get();
}

void ReportBinaries::nameFrames(const CrashRecord& record, std::vector<Frame>& frames) {
  for (Frame& frame : frames) {
    const ReportedImage* image = frame.symbol.empty() ? record.imageContaining(frame.address) : nullptr;
    const OpenedRuntime* binary = binaryOf(image);
    if (binary == nullptr) continue;
    const Symbols& symbols = binary->runtime.symbols();
    const Address linked = binary->firstImage().address() + (frame.address - image->text.start);
    const Symbol symbol = &frame == frames.data() ? symbols.containing(linked) : symbols.returnedTo(linked);
    frame.symbol = symbol.name;
    if (!symbol.name.empty()) frame.offset = symbol.offset();
  }
}

void ReportBinaries::nameRegister(const CrashRecord& record, Register& held) {
  const ReportedImage* image = imageBefore(record, Address(held.value));
  const OpenedRuntime* binary = binaryOf(image);
  if (binary == nullptr) return;
  const Address linked = binary->firstImage().address() + (Address(held.value) - image->text.start);
  if (held.selector.empty() && binary->firstImage().section("__objc_methname").valueOr({}).contains(linked))
    held.selector = binary->runtime.process().string(linked, "").valueOr("");
  if (held.symbol.empty()) held.symbol = binary->runtime.symbols().nameAt(binary->firstImage(), linked);
}

void ReportBinaries::addNames(CrashRecord& record) {
  nameFrames(record, record.frames);
  nameFrames(record, record.exceptionFrames);
  for (auto& [name, held] : record.registers) nameRegister(record, held);
}

std::vector<std::string> ReportBinaries::mismatches(const CrashRecord& record) const {
  std::vector<std::string> found;
  for (const ReportedImage& image : record.images) {
    if (const auto entry = finder_.mismatches().find(image.uuid); entry != finder_.mismatches().end())
      found.push_back(entry->second);
  }
  return found;
}

}  // namespace objc_isa::crash
