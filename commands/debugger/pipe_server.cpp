#include "commands/debugger/pipe_server.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "commands/debugger/debugger_host.h"
#include "commands/framework/command_table.h"
#include "commands/framework/help.h"
#include "decoder/support/number.h"
#include "runtime-model/analysis/dispatch/receiver_filter.h"

namespace objc_isa {
namespace {

using Fields = std::vector<std::string>;

uint64_t numberIn(const std::string& field) { return parseDigits(field).value_or(0); }
std::string fieldOf(uint64_t number) { return std::to_string(number); }

// Each call is a question with the method's name. Numbers are decimal, and a list's rows come end to end.
class PipeDebugger final : public Debugger {
public:
  explicit PipeDebugger(PipeChannel& channel) : channel_(channel) {}

  DebuggerState state() override {
    const Fields answer = ask("state", {}, 9);
    DebuggerState state{DebuggerState::Process::None, answer[1],        answer[2], answer[3], numberIn(answer[4]),
                        numberIn(answer[5]),          answer[6] == "1", answer[7], answer[8]};
    if (answer[0] == "running") state.process = DebuggerState::Process::Running;
    if (answer[0] == "stopped") state.process = DebuggerState::Process::Stopped;
    return state;
  }

  std::vector<DebuggedImage> images() override {
    const Fields answer = ask("images");
    std::vector<DebuggedImage> images;
    for (size_t at = 0; at + 4 <= answer.size(); at += 4) {
      images.push_back({answer[at], answer[at + 1], Uuid::parse(answer[at + 2]), Address(numberIn(answer[at + 3]))});
    }
    return images;
  }

  std::optional<KnownPlace> placeOf(Address address) override {
    const Fields answer = ask("place_of", {fieldOf(address.value())});
    return answer.size() == 2 ? std::optional(KnownPlace{Address(numberIn(answer[0])), answer[1]}) : std::nullopt;
  }

  std::optional<Address> findSymbol(Address image, std::string_view name) override {
    const Fields answer = ask("find_symbol", {fieldOf(image.value()), std::string(name)});
    return answer.empty() ? std::nullopt : std::optional(Address(numberIn(answer[0])));
  }

  std::vector<Region> regions() override {
    const Fields answer = ask("regions");
    std::vector<Region> regions;
    for (size_t at = 0; at + 6 <= answer.size(); at += 6) {
      Region& region = regions.emplace_back(Region{
          {Address(numberIn(answer[at])), numberIn(answer[at + 1])}, answer[at + 2] == "1", answer[at + 3] == "1"});
      // The size of a page, or 0 if dirty ones are not listed, and their addresses as 64-bit words.
      const uint64_t pageSize = numberIn(answer[at + 4]);
      if (pageSize == 0) continue;
      region.dirty.emplace();
      for (Cursor pages(asBytes(answer[at + 5])); const auto page = pages.read<Address>();)
        region.addDirtyPage({*page, pageSize});
    }
    return regions;
  }

  std::optional<Extent> extentAt(Address address) override {
    const Fields answer = ask("extent_at", {fieldOf(address.value())});
    if (answer.size() != 3) return std::nullopt;
    return Extent{{Address(numberIn(answer[0])), numberIn(answer[1])}, answer[2] == "1"};
  }

  std::optional<size_t> read(Address address, std::span<uint8_t> into) override {
    const Fields answer = ask("read", {fieldOf(address.value()), fieldOf(into.size())});
    if (answer.empty()) return std::nullopt;
    const Bytes bytes = clamp(asBytes(answer[0]), 0, into.size());
    std::ranges::copy(bytes, into.begin());
    return bytes.size();
  }

  std::optional<uint64_t> registerValue(std::optional<size_t> thread, std::string_view name) override {
    return parseDigits(ask("register_value", {thread ? fieldOf(*thread) : "", std::string(name)}, 1)[0]);
  }

  std::optional<Variable> variable(std::string_view path) override {
    const Fields answer = ask("variable", {std::string(path)});
    if (answer.size() != 3) return std::nullopt;
    Variable found{Variable::Form::Value, numberIn(answer[1]), numberIn(answer[2])};
    if (answer[0] == "word") found.form = Variable::Form::Word;
    if (answer[0] == "indirect") found.form = Variable::Form::Indirect;
    if (answer[0] == "weak") found.form = Variable::Form::Weak;
    if (answer[0] == "existential") found.form = Variable::Form::Existential;
    return found;
  }

  std::string runTo(std::span<const Address> addresses) override {
    Fields fields;
    for (const Address address : addresses) fields.push_back(fieldOf(address.value()));
    return ask("run_to", std::move(fields), 1)[0];
  }

  std::optional<uint64_t> breakAt(Address address, const ReceiverFilter* filter) override {
    Fields fields{fieldOf(address.value())};
    if (filter != nullptr) {
      fields.insert(fields.end(), filter->arguments.begin(), filter->arguments.end());
      for (const uint64_t number : {filter->selector, filter->ancestor, filter->wordSize, filter->addressMask,
                                    filter->classMask, filter->indexMask, filter->indexedClasses, filter->taggedMask})
        fields.push_back(fieldOf(number));
      for (const auto [mask, value] : filter->otherTags) fields.insert(fields.end(), {fieldOf(mask), fieldOf(value)});
    }
    return parseDigits(ask("break_at", std::move(fields), 1)[0]);
  }

  bool isInterrupted() override { return ask("is_interrupted", {}, 1)[0] == "1"; }
  void showStatus(std::string_view text) override { ask("show_status", {std::string(text)}); }

  // objc_isa.py gives the tool LLDB's standard output for its standard error.
  std::FILE* resultFile() { return ask("is_only_printed", {}, 1)[0] == "1" ? stderr : nullptr; }

private:
  Fields ask(std::string verb, Fields fields = {}, size_t expected = 0) {
    channel_.send({std::move(verb), std::move(fields)});
    auto answer = channel_.receive();
    if (!answer || answer->verb != "answer" || answer->fields.size() < expected)
      throw std::runtime_error("the debugger did not answer");
    return std::move(answer->fields);
  }

  PipeChannel& channel_;
};

// The product's summary and long help, then for each command its name, summary, help, whether an operand may start with
// a dash, its count of options, and for each of those its names, its sort of value, its choices and its help.
Fields describe() {
  Fields fields{kProductSummary, jobsInBrief()};
  for (auto& [name, summary, usage, options] : debuggerCommands()) {
    const bool takesMethod = std::ranges::count(options, ValueType::Receiver, &Parameter::type) != 0;
    std::erase_if(options, std::mem_fn(&Parameter::isOperand));
    fields.insert(fields.end(), {name, summary, usage, takesMethod ? "1" : "", fieldOf(options.size())});
    for (const Parameter& option : options) {
      const char* value = option.type == ValueType::Path ? "path" : "value";
      fields.insert(fields.end(), {std::string(option.name), option.kind == Parameter::Kind::Flag ? "" : value,
                                   fmt::format("{}", fmt::join(option.choices(), " ")), option.explanation()});
    }
  }
  return fields;
}

Fields serve(const Message& request, PipeDebugger& debugger, DebuggerMemo& memo) {
  const Fields& fields = request.fields;
  if (request.verb == "describe") return describe();
  if (request.verb == "complete" && !fields.empty()) {
    Fields words;
    for (const Completion& each : completeInDebugger(debugger, memo, fields)) words.push_back(each.word);
    return words;
  }
  if (request.verb != "run" || fields.size() < 3) return {"", "objc_isa.py and objc-isa are from different releases"};
  const Console console{fields[0] == "1", fields[1] == "1", numberIn(fields[2]), [&] { return debugger.resultFile(); }};
  DebuggerAnswer answer = runInDebugger(debugger, memo, console, {fields.begin() + 3, fields.end()});
  return {std::move(answer.output), std::move(answer.error)};
}

}  // namespace

void serveDebugger(PipeChannel& channel) {
  PipeDebugger debugger(channel);
  DebuggerMemo memo;
  while (const auto request = channel.receive()) channel.send({"done", serve(*request, debugger, memo)});
}

}  // namespace objc_isa
