#include "decoder/macho/core_notes.h"

#include <algorithm>

namespace objc_isa::macho {
namespace {

constexpr uint64_t kUnknown = UINT64_MAX;
constexpr uint32_t kMaxSegmentsPerImage = 256;
constexpr uint32_t kUsualImages = 4096;

struct ImageInfos {
  uint32_t version, count;
  uint64_t entriesOffset;
  uint32_t entrySize, unused;
};

struct ImageEntry {
  uint64_t pathOffset;
  Uuid uuid;
  uint64_t address, segmentsOffset;
  uint32_t segmentCount, executing;
};

struct SegmentEntry {
  std::array<uint8_t, 16> name;
  uint64_t address, unused;
};

bool isWrittenTo(std::string_view segment) {
  return (segment.starts_with("__DATA") || segment.starts_with("__AUTH")) && !segment.ends_with("_CONST");
}

ListedImage parseImage(Bytes file, const ImageEntry& entry) {
  ListedImage image;
  image.path = textAt(file, entry.pathOffset, 4096);
  image.uuid = entry.uuid;
  image.address = Address(entry.address == kUnknown ? 0 : entry.address);
  Address last;
  Cursor cursor(file, entry.segmentsOffset);
  for (uint32_t index = 0; index < std::min(entry.segmentCount, kMaxSegmentsPerImage); ++index) {
    const auto segment = cursor.read<SegmentEntry>();
    if (!segment || segment->address == kUnknown) continue;
    const Address start(segment->address);
    const std::string_view name = textAt(segment->name);
    if (name == "__TEXT") image.address = start;
    if (isWrittenTo(name) && (!image.data || start < image.data)) image.data = start;
    last = std::max(last, start);
  }
  if (last > image.address) image.span = {image.address, last - image.address};
  return image;
}

std::optional<std::vector<ListedImage>> parseImages(Bytes file, Bytes note) {
  const auto infos = tryLoad<ImageInfos>(note);
  if (!infos || infos->version != 1 || infos->entrySize < sizeof(ImageEntry)) return std::nullopt;
  const auto entries = sliceArray(file, infos->entriesOffset, infos->count, infos->entrySize);
  if (!entries) return std::nullopt;
  std::vector<ListedImage> images;
  images.reserve(std::min(infos->count, kUsualImages));
  for (size_t at = 0; at < entries->size(); at += infos->entrySize) {
    const ListedImage image = parseImage(file, load<ImageEntry>(*entries, at));
    if (image.address) images.push_back(image);
  }
  return images;
}

// Versions 3 and 4 both give the bits of user addresses first.
std::optional<unsigned> parseAddressableBits(Bytes note) {
  const uint32_t version = tryLoad<uint32_t>(note).value_or(0);
  const uint32_t bits = tryLoad<uint32_t>(note, 4).value_or(0);
  return (version == 3 || version == 4) && bits >= 32 && bits < 64 ? std::optional(bits) : std::nullopt;
}

// For a user process, the "main binary" is dyld.
Address parseMainBinary(Bytes note) {
  constexpr uint32_t kUserProcess = 2;
  const uint64_t address = tryLoad<uint64_t>(note, 8).value_or(kUnknown);
  return tryLoad<uint32_t>(note, 4) == kUserProcess && address != kUnknown ? Address(address) : Address();
}

}  // namespace

CoreNotes parseCoreNotes(Bytes file, const Header& header) {
  CoreNotes notes;
  for (const Note& note : header.notes) {
    const Bytes payload = clamp(file, note.file.offset, note.file.size);
    if (note.owner == "all image infos" && !notes.images) notes.images = parseImages(file, payload);
    if (note.owner == "addrable bits") notes.addressableBits = parseAddressableBits(payload);
    if (note.owner == kCaptureNoteOwner) notes.capture = parseCaptureNote(payload);
    if (note.owner == "main bin spec") notes.dyld = parseMainBinary(payload);
  }
  return notes;
}

}  // namespace objc_isa::macho
