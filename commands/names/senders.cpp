#include "runtime-model/analysis/names/senders.h"

#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/output/common.h"
#include "commands/output/symbols.h"
#include "decoder/arch/architecture.h"

namespace objc_isa {
namespace {

std::string_view nameOf(Sender::Through through) { return through == Sender::Through::Stub ? "stub" : "reference"; }

// The system's code is gigabytes, so it is searched only when it is asked for, or is all that there is.
OrError<std::vector<const Image*>> imagesToSearch(const Invocation& call, const Process& process) {
  const std::optional<std::string>& pattern = call.arguments["--image"];
  const NameFilter matches = matcherFor(pattern.value_or(""));
  std::vector<const Image*> images;
  for (const Image& image : process.images()) {
    if (matches(image.name())) images.push_back(&image);
  }
  if (images.empty()) return Error::notFound("no image is named like {}", pattern.value_or(""));
  const auto isCached = [&](const Image* image) { return process.inSharedCache(image->address()); };
  if (!pattern && !std::ranges::all_of(images, isCached) && std::erase_if(images, isCached) != 0)
    call.reply.note("the system's libraries were not searched; --image names one, or '*' for all");
  return images;
}

OrError<Status> runSenders(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const Process& process = runtime.process();
  const std::string_view selector = TRY(selectorOperand(call, call.arguments.required("SELECTOR")));
  if (architectureOf(runtime.abi().variant.cpu) == nullptr)
    return Error::badInput("objc-isa does not read {} instructions; give a 64-bit slice",
                           nameOf(runtime.abi().variant.cpu));

  const std::vector<const Image*> images = TRY(imagesToSearch(call, process));
  std::vector<std::pair<Symbol, Sender::Through>> rows;
  size_t count = 0;
  size_t unread = 0;
  for (const Image* const& image : images) {
    process.progress("Searching images", &image - images.data(), images.size());
    const auto senders = findSenders(runtime, *image, selector);
    if (!senders && unread++ == 0)
      call.reply.note(fmt::format("{} was not searched, since {}", image->name(), process.explain(senders.failure())));
    for (const Sender& sender : senders.valueOr({})) {
      if (count++ < call.arguments.limit())
        rows.emplace_back(runtime.symbols().containing(sender.address), sender.through);
    }
  }
  if (unread > 1) call.reply.note(fmt::format("{} could not be searched either", counted(unread - 1, "other image")));
  if (count > rows.size()) call.reply.noteLimit(rows.size(), "senders");
  if (isUsuallyInlined(selector))
    call.reply.note(
        fmt::format("compilers turn many sends of {} into calls to the runtime, which are not listed", selector));

  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    json.count("count", count);
    json.objects("senders", rows, [&](const auto& row) {
      json.field("address", row.first.address);
      symbolFields(json, row.first);
      json.field("through", nameOf(row.second));
    });
  } else {
    call.reply.text().line(Style::Strong, "{} of {}", countFound(count, "sender", unread == 0), selector);
    Table table;
    for (const auto& [code, through] : rows) table.add({code.address.text(), nameOf(through), code.place()});
    table.write(call.reply.text());
  }
  return count != 0 ? Status::Answered : Status::Negative;
}

constexpr std::array kSendersParameters{
    Parameter::required("SELECTOR", ValueType::Selector, "A selector's whole name, or a register that holds one"),
    Parameter::option("--image", "PATTERN", ValueType::Text, "Search these images; by default, all but the system's"),
    Parameter::limit("200"),
};

}  // namespace

const Command kSendersCommand{"senders", "List the code that sends a selector", "senders reloadData",
                              kSendersParameters, runSenders};

}  // namespace objc_isa
