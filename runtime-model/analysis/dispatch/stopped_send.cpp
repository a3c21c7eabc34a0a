#include "runtime-model/analysis/dispatch/stopped_send.h"

#include <algorithm>
#include <map>

#include "decoder/arch/architecture.h"
#include "decoder/arch/registers.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

// A call, a class stub, a far stub, a branch island and an import stub come to about half of this.
constexpr unsigned kMostStubInstructions = 40;
// No published messenger is longer, and most end sooner, at the next exported one.
constexpr uint64_t kLongestMessenger = 0x180;

enum class Route : uint8_t {
  Ordinary,
  Super,   // The first argument points to {receiver, the class to start in}.
  Super2,  // Likewise, but the search starts in that class's superclass.
  NotASend,
};

struct Messenger {
  std::string_view symbol;
  Route route;
  unsigned receiverArgument = 1;
};

constexpr std::array kMessengers{
    Messenger{"_objc_msgSend", Route::Ordinary},
    Messenger{"_objc_msgSend_fpret", Route::Ordinary},
    Messenger{"_objc_msgSend_fp2ret", Route::Ordinary},
    Messenger{"_objc_msgSend_stret", Route::Ordinary, 2},
    Messenger{"_objc_msgSendSuper", Route::Super},
    Messenger{"_objc_msgSendSuper_stret", Route::Super, 2},
    Messenger{"_objc_msgSendSuper2", Route::Super2},
    Messenger{"_objc_msgSendSuper2_stret", Route::Super2, 2},
    // Their neighbours, which say where they end.
    Messenger{"_objc_msgLookup", Route::NotASend},
    Messenger{"_objc_msgLookup_fpret", Route::NotASend},
    Messenger{"_objc_msgLookup_fp2ret", Route::NotASend},
    Messenger{"_objc_msgLookup_stret", Route::NotASend},
    Messenger{"_objc_msgLookupSuper2", Route::NotASend},
    Messenger{"_objc_msgLookupSuper2_stret", Route::NotASend},
    Messenger{"_objc_msgSend_noarg", Route::NotASend},
    Messenger{"__objc_msgSend_uncached", Route::NotASend},
    Messenger{"__objc_msgForward", Route::NotASend},
};

// The thread's registers, with what the stubs ahead of it would change laid over them.
class SendFinder {
public:
  SendFinder(const Runtime& runtime, const Architecture& arch, const RegisterReader& registers)
      : runtime_(runtime), arch_(arch), registers_(registers) {}

  OrError<StoppedSend> find() {
    const auto pc = value("pc");
    if (!pc) return Error::notFound("the target has no registers to find a send in");
    const Address start = runtime_.abi().strip(*pc);
    Address at = start;
    for (unsigned steps = 0; steps < kMostStubInstructions; ++steps) {
      addMessengersNear(at);
      if (const auto after = messengers_.upper_bound(at); after != messengers_.begin()) {
        const auto& [entry, messenger] = *std::prev(after);
        if (messenger->route != Route::NotASend && at - entry < kLongestMessenger)
          return describe(*messenger, at - entry, at == start);
      }
      const auto step = stepAt(at);
      if (!step || (step->returnAddress && steps != 0)) break;
      if (step->returnAddress) callReturn_ = step->returnAddress;
      at = runtime_.abi().strip(step->next);
    }
    return Error::notFound("the thread, at {}, is not at a call to objc_msgSend or inside it", start);
  }

private:
  // From libobjc 966 they are in libobjcMsgSend.dylib, of which a process can have dozens of numbered copies.
  // A copy is reached by stubs alone, so it need not export them.
  void addMessengersNear(Address address) {
    const Image* image = runtime_.process().images().before(address);
    const bool isSeparate = image != nullptr && image->name().starts_with("libobjcMsgSend");
    if (image == searched_ || (!isSeparate && image != runtime_.libobjc().image()) || image == nullptr) return;
    searched_ = image;
    for (const Messenger& messenger : kMessengers) {
      auto entry = image->exported(messenger.symbol);
      if (!entry && isSeparate) entry = runtime_.symbols().find(*image, messenger.symbol);
      if (entry) messengers_.emplace(*entry, &messenger);
    }
  }

  std::optional<uint64_t> value(std::string_view name) const {
    const auto changed = changed_.find(canonicalRegister(runtime_.abi().variant.cpu, name));
    const auto word = changed != changed_.end() ? changed->second : registers_(name);
    return word ? std::optional(*word & lowBits(runtime_.abi().wordSize * 8)) : std::nullopt;
  }

  std::optional<uint64_t> wordAt(Address address) const {
    const auto word = runtime_.word(runtime_.abi().strip(address.value()), "");
    return word ? std::optional(*word) : std::nullopt;
  }

  std::optional<BranchStep> stepAt(Address pc) {
    const BranchMachine machine{[&](std::string_view name) { return value(name); },
                                [&](std::string_view name, std::optional<uint64_t> word) { changed_[name] = word; },
                                [&](Address address) { return wordAt(address); }};
    const Process& process = runtime_.process();
    return arch_.stepBranch(pc, process.bytes(pc, kLongestBranch, "").valueOr(process.readSome(pc)), machine);
  }

  OrError<StoppedSend> describe(const Messenger& messenger, uint64_t offset, bool isInside) const {
    const auto first = value(fmt::format("arg{}", messenger.receiverArgument));
    const auto selector = value(fmt::format("arg{}", messenger.receiverArgument + 1));
    if (!first || !selector) return Error::notFound("the send's arguments are lost in this frame; select frame 0");
    const auto name = runtime_.process().string(Address(*selector), "the selector's name");
    if (!name) return Error::notFound("the send has no selector: {}", runtime_.process().explain(name.failure()));

    StoppedSend stopped;
    stopped.selector = Address(*selector);
    stopped.receiverArgument = messenger.receiverArgument;
    stopped.send.selector = *name;
    const std::string_view place = callReturn_ ? "at a call to" : "on the way to";
    stopped.where = fmt::format("{} {}", isInside ? "inside" : place, messenger.symbol.substr(1));
    if (messenger.route == Route::Ordinary) {
      stopped.send.receiver = identify(runtime_, *first);
    } else {
      TRY(readSuper(messenger.route, offset, *first, stopped.send));
    }
    findReturn(stopped);
    return stopped;
  }

  void findReturn(StoppedSend& stopped) const {
    const bool usesStack = arch_.linkRegister.empty();
    const uint64_t stack = value("sp").value_or(0);
    stopped.stackAtEntry = usesStack && callReturn_ ? stack - runtime_.abi().wordSize : stack;
    const auto saved = usesStack ? wordAt(Address(stack)) : value(arch_.linkRegister);
    stopped.returnAddress = callReturn_ ? callReturn_ : runtime_.abi().strip(saved.value_or(0));
  }

  // The messenger's first loads replace the pair's address with the receiver, then climb to the superclass.
  OrError<void> readSuper(Route route, uint64_t offset, uint64_t first, Send& send) const {
    const Abi& abi = runtime_.abi();
    const bool hasPair = offset < arch_.superPairReadBy;
    const auto stage = std::ranges::upper_bound(arch_.superStages, offset, {}, &Architecture::SuperStage::until);
    const bool hasClimbed = route == Route::Super || stage == arch_.superStages.end();
    const auto receiver = hasPair ? wordAt(Address(first)) : first;
    auto cls = hasPair ? wordAt(Address(first) + abi.wordSize) : value(arch_.messenger.classes.front());
    if (!hasPair && !hasClimbed) cls = value(stage->holder).value_or(0) - stage->bias;
    if (!receiver || !cls) return Error::notFound("the super send's receiver and class cannot be read");
    send.receiver = identify(runtime_, *receiver);

    const Address named = abi.strip(*cls);
    if (const auto caller = Class::read(runtime_, named); caller && hasPair && !hasClimbed) {
      send.superOf = *caller;
      return {};
    }
    // A register is believed only if it holds one of the receiver's own classes.
    for (const Class& each : Lineage::of(runtime_, send.receiver.classAddress).classes) {
      if (named && (hasClimbed ? each.superclass() : each.address()) == named) send.superOf = each;
    }
    if (send.superOf || (hasClimbed && named == send.receiver.classAddress)) return {};
    return Error::notFound("the class that this super send starts in cannot be told here; name it with --super");
  }

  const Runtime& runtime_;
  const Architecture& arch_;
  const RegisterReader& registers_;
  const Image* searched_ = nullptr;
  std::map<Address, const Messenger*> messengers_;
  std::map<std::string_view, std::optional<uint64_t>> changed_;
  Address callReturn_;
};

}  // namespace

OrError<StoppedSend> findStoppedSend(const Runtime& runtime, const RegisterReader& registers) {
  const Architecture* arch = architectureOf(runtime.abi().variant.cpu);
  if (arch == nullptr) return Error::notFound("the target has no registers to find a send in");
  return SendFinder(runtime, *arch, registers).find();
}

}  // namespace objc_isa
