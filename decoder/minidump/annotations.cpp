#include "decoder/minidump/minidump.h"
#include "decoder/minidump/streams.h"

namespace objc_isa::minidump {
namespace {

constexpr uint32_t kCrashpadInfoStream = 0x43500001;
constexpr uint32_t kMacCrashInfoStream = 0x4d7a0001;  // Mozilla's.
constexpr size_t kMostAnnotations = 1024;
constexpr size_t kMostAnnotatedModules = 4096;
constexpr uint32_t kLongestAnnotation = 16384;
constexpr uint16_t kTextAnnotation = 1;

class AnnotationReader {
public:
  explicit AnnotationReader(Bytes file) : file_(file) {}

  std::vector<std::pair<std::string, std::string>> run() {
    // After a version and two UUIDs: the process's dictionary, and the modules'.
    const Bytes info = streamOf(file_, kCrashpadInfoStream);
    for (const Bytes link : itemsOf(locatedAt(file_, info, 44), 12, kMostAnnotatedModules))
      readModule(locatedAt(file_, link, 4));
    readDictionary(locatedAt(file_, info, 36));
    readMacCrashInfo(streamOf(file_, kMacCrashInfoStream));
    return std::move(found_);
  }

private:
  std::string textOf(Bytes holder, size_t offset) const {
    return std::string(textAt(stringAt(file_, fieldAt(holder, offset), kLongestAnnotation)));
  }
  std::vector<Bytes> listed(Bytes list, size_t stride) {
    std::vector<Bytes> items = itemsOf(list, stride, left_);
    left_ -= items.size();
    return items;
  }

  void readDictionary(Bytes list) {
    for (const Bytes entry : listed(list, 8)) found_.emplace_back(textOf(entry, 0), textOf(entry, 4));
  }

  // After a version: the messages of __crash_info, a dictionary, and typed annotations.
  void readModule(Bytes module) {
    for (const Bytes message : listed(locatedAt(file_, module, 4), 4)) found_.emplace_back("", textOf(message, 0));
    readDictionary(locatedAt(file_, module, 12));
    for (const Bytes typed : listed(locatedAt(file_, module, 20), 12)) {
      if (load<uint16_t>(typed, 4) == kTextAnnotation) found_.emplace_back(textOf(typed, 0), textOf(typed, 8));
    }
  }

  // Each record ends in five strings: the image's path, message, signature, backtrace and message2.
  void readMacCrashInfo(Bytes stream) {
    constexpr uint32_t kMostRecords = 20;
    for (uint64_t index = 0; index < std::min(fieldAt(stream, 4), kMostRecords); ++index) {
      Cursor strings(locatedAt(file_, stream, 12 + (8 * index)), fieldAt(stream, 8));
      for (const bool isMessage : {false, true, false, false, true}) {
        const std::string_view text = strings.cString().value_or("");
        if (isMessage && !text.empty()) found_.emplace_back("", text.substr(0, kLongestAnnotation));
      }
    }
  }

  Bytes file_;
  size_t left_ = kMostAnnotations;
  std::vector<std::pair<std::string, std::string>> found_;
};

}  // namespace

std::vector<std::pair<std::string, std::string>> annotations(Bytes file) { return AnnotationReader(file).run(); }

}  // namespace objc_isa::minidump
