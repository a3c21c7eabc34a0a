// Gives the product a fake::Process as its target, and compares its JSON.
#include <gtest/gtest.h>
#include <rapidjson/reader.h>

#include <iterator>
#include <sstream>

#include "commands/framework/interpreter.h"
#include "decoder/arch/registers.h"
#include "fake_process.h"

namespace objc_isa {
namespace {

class FakeSource final : public Source {
public:
  explicit FakeSource(fake::Process& process)
      : process_(process), cpu_(process.cpu == fake::Cpu::Intel ? Cpu::X86_64 : Cpu::Arm64e) {
    info_.description = "a fake process";
    info_.cpu = cpu_;
    if (process.saved == fake::Saved::ModifiedPages) info_.coverage = Coverage::ModifiedPages;
    if (process.saved == fake::Saved::Fragments) info_.coverage = Coverage::Fragments;
    info_.isRemote = process.isRemote;
    info_.addressableBits = process.addressableBits;
    info_.threadCount = process.threads.size();
    info_.selectedThread = process.selectedThread;
    for (const fake::Image* image : {&process.app, &process.libobjc}) {
      if (!image->isListed) continue;
      macho::ListedImage& listed = info_.images.emplace_back();
      listed.path = image->path;
      listed.address = Address(image->text.start);
    }
  }

  const SourceInfo& info() const override { return info_; }

  Chunk chunkAt(Address address, uint64_t /*wanted*/) const override {
    const fake::Segment* segment = segmentAt(address);
    return segment != nullptr && segment->isSaved ? Chunk{Address(segment->start), segment->bytes} : Chunk{};
  }

  bool isLost(Address address) const override {
    const fake::Segment* segment = segmentAt(address);
    return info_.coverage == Coverage::Everything && segment != nullptr && !segment->isSaved;
  }

  std::vector<Region> regions() const override {
    std::vector<Region> regions;
    for (const fake::Segment* segment : process_.segments()) {
      const bool isCode = segment == &process_.app.text || segment == &process_.libobjc.text;
      if (segment->isSaved)
        regions.push_back({{Address(segment->start), segment->bytes.size()}, segment->isWritable, isCode});
    }
    return regions;
  }

  std::optional<uint64_t> registerValue(size_t thread, std::string_view name) const override {
    if (thread >= process_.threads.size()) return std::nullopt;
    const auto found = process_.threads[thread].find(std::string(canonicalRegister(cpu_, name)));
    return found != process_.threads[thread].end() ? std::optional(found->second) : std::nullopt;
  }

private:
  const fake::Segment* segmentAt(Address address) const {
    for (const fake::Segment* segment : process_.segments()) {
      if (address.value() - segment->start < segment->bytes.size()) return segment;
    }
    return nullptr;
  }

  fake::Process& process_;
  Cpu cpu_;
  SourceInfo info_;
};

class FakeShell final : public Host {
public:
  FakeShell(fake::Process* process, std::string_view input) : process_(process), input_(input) {}

  bool isShell() const override { return true; }
  bool hasOwnTarget() const override { return process_ != nullptr; }
  OrError<std::unique_ptr<Process>> openOwnTarget(const FileOptions& options) override {
    if (process_ == nullptr) return Host::openOwnTarget(options);
    return Process::open(std::make_unique<FakeSource>(*process_), options, {});
  }
  Screen screen() const override { return {Colour::Off, 0}; }
  void writeOutput(std::string_view text) override { output_ += text; }
  void writeError(std::string_view /*message*/) override {}
  std::string_view readInput() override { return std::exchange(input_, {}); }

  const std::string& output() const { return output_; }

private:
  fake::Process* process_;
  std::string_view input_;
  std::string output_;
};

// The text at each path. That of an object or an array has "key:value" for every value within it, or is "[]".
class FlatJson : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, FlatJson> {
public:
  std::string at(const std::string& path) const {
    return texts_.contains("/" + path) ? texts_.at("/" + path) : "absent";
  }

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's names.
  bool Null() { return add("null"); }
  bool Bool(bool flag) { return add(flag ? "true" : "false"); }
  bool String(const char* text, size_t size, bool /*copy*/) { return add({text, size}); }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    open_.back().key.assign(text, size);
    return true;
  }
  bool StartObject() { return StartArray(); }
  bool StartArray() {
    open_.push_back({open_.empty() ? "" : nextPath(), "", 0});
    return true;
  }
  bool EndObject(size_t count) { return EndArray(count); }
  bool EndArray(size_t /*count*/) {
    texts_.try_emplace(open_.back().path, "[]");
    open_.pop_back();
    return true;
  }
  // NOLINTEND(readability-identifier-naming)

private:
  struct Level {
    std::string path, key;
    size_t count;
  };

  std::string nextPath() {
    Level& level = open_.back();
    return level.path + "/" + (level.key.empty() ? std::to_string(level.count++) : level.key);
  }

  bool add(const std::string& text) {
    texts_[nextPath()] = text;
    for (const Level& level : open_) texts_[level.path] += open_.back().key + ":" + text + " ";
    return true;
  }

  std::vector<Level> open_;
  std::map<std::string, std::string> texts_;
};

}  // namespace
}  // namespace objc_isa

void fake::expectAnswer(Process* process, const std::string& command, const std::string& input,
                        const std::string& fields) {
  std::istringstream words(command + " --json");
  objc_isa::FakeShell shell(process, input);
  objc_isa::Interpreter(shell).run({std::istream_iterator<std::string>(words), {}});
  objc_isa::FlatJson answer;
  rapidjson::StringStream stream(shell.output().c_str());
  const bool isJson = !rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, answer).IsError();

  std::string wrong;
  std::istringstream list(fields);
  for (std::string field; std::getline(list >> std::ws, field, ';');) {
    const size_t sign = field.find_first_of("=~!");
    const std::string got = answer.at(field.substr(0, sign));
    const std::string want = field.substr(sign + (field.at(sign) == '!' ? 2 : 1));
    const bool hasPart = got.find(want) != std::string::npos;
    if (field[sign] == '=' ? got != want : hasPart != (field[sign] == '~'))
      wrong += fmt::format("{}, but is {}\n", field, got);
  }
  if (!isJson || !wrong.empty()) ADD_FAILURE() << command << "\n" << wrong << shell.output();
}
