#include "commands/framework/operands.h"

#include <fmt/ranges.h>

#include "commands/framework/ivar_path.h"
#include "commands/output/common.h"
#include "decoder/arch/registers.h"
#include "decoder/objc/near_names.h"
#include "decoder/support/number.h"
#include "runtime-model/analysis/crash/stopped_thread.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/swift_classes.h"

namespace objc_isa {
namespace {

bool startsAsNumber(std::string_view operand) {
  return !operand.empty() && operand.front() >= '0' && operand.front() <= '9';
}

OrError<uint64_t> registerOperand(const Invocation& call, std::string_view operand) {
  if (auto value = call.session.host().frameValue(operand)) return *value;
  const Process& process = TRY(call.session.runtime())->process();
  const size_t threads = process.threads().size();
  const size_t thread = call.thread.value_or(1);
  if (threads == 0) return Error::badInput("the target has no threads, so it has no register {}", operand);
  if (thread == 0 || thread > threads)
    return Error::badInput("the core has {}, counted from 1", counted(threads, "thread"));
  if (!call.thread && threads > 1)
    call.reply.note(fmt::format("registers are those of thread 1 of {}; --thread chooses another", threads));
  if (const auto value = process.threads()[thread - 1].registerValue(operand.substr(1))) return *value;
  return Error::badInput("the target has no register {}", operand);
}

// A batch may miss thousands of names, and each search for near ones reads every class's.
struct Suggestions {
  explicit Suggestions(const Runtime& /*runtime*/) {}
  uint64_t namesCompared = 0;
};

Error noSuchClass(const Runtime& runtime, std::string_view name) {
  if (name.size() >= 8 && parseDigits(name, 16))
    return Error::badInput("{} is no class; for an address, write 0x{}", name, name);
  if (const auto registers = generalRegisters(runtime.abi().variant.cpu);
      std::ranges::count(registers, canonicalRegister(runtime.abi().variant.cpu, name)) != 0)
    return Error::badInput("{} is no class; for the register, write ${}", name, name);
  if (name == "self") return Error::notFound("no variable named self is known here; a send's receiver is $arg1");
  constexpr uint64_t kMostCompared = uint64_t{1} << 22;
  const ClassListing& listing = runtime.classes().all();
  uint64_t& compared = runtime.memo<Suggestions>().namesCompared;
  const bool suggests = std::exchange(compared, compared + listing.classes.size()) < kMostCompared;
  std::vector<std::string_view> names;
  std::optional<Fault> gap = listing.faults.empty() ? std::nullopt : std::optional(listing.faults.front());
  for (const ListedClass& listed : listing.classes) {
    if (suggests) names.push_back(listed.name);
    if (gap || !listed.name.empty()) continue;
    const auto cls = Class::read(runtime, listed.address);
    if (const auto read = cls ? cls->name() : cls.failure(); !read) gap = read.failure();
  }
  Error error = notFoundAmong(gap ? "readable class" : "class", name, names);
  if (gap && !error.message.ends_with('?')) error.message += fmt::format(" ({})", runtime.process().explain(*gap));
  return error;
}

OrError<Address> looselyNamedClass(const Runtime& runtime, std::string_view name) {
  constexpr size_t kMostListed = 10;
  const std::vector<Address> found = runtime.swiftClasses().namedLoosely(name);
  if (found.empty()) return noSuchClass(runtime, name);
  if (found.size() == 1) return found.front();
  std::vector<std::string> each;
  for (const Address address : std::span(found).first(std::min(found.size(), kMostListed)))
    each.push_back(refTo(runtime, address).label());
  return Error::notFound("{} could be any of {} Swift classes: {}{}", name, found.size(), fmt::join(each, ", "),
                         found.size() > kMostListed ? ", …" : "");
}

OrError<Address> namedClass(const Invocation& call, std::string_view name) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const std::vector<Address> found = runtime.classes().named(name);
  if (found.empty()) return looselyNamedClass(runtime, name);
  if (found.size() > 1) {
    std::vector<std::string> each;
    each.reserve(found.size());
    for (const Address address : found)
      each.push_back(fmt::format("{} in {}", address, imageName(runtime.process().imageContaining(address))));
    call.reply.note(fmt::format("{} classes are named {}, and the name stands for the first: {}", found.size(), name,
                                fmt::join(each, ", ")));
  }
  return found.front();
}

// Notes+0x1234, as code with no symbol is shown.
std::optional<uint64_t> placeInImage(const Invocation& call, std::string_view operand) {
  const size_t plus = operand.rfind("+0x");
  if (plus == std::string_view::npos) return std::nullopt;
  const auto runtime = call.session.runtime();
  const Image* image = runtime ? (*runtime)->process().images().named(operand.substr(0, plus)) : nullptr;
  const auto offset = parseNumber(operand.substr(plus + 1));
  return image != nullptr && offset ? std::optional((image->address() + *offset).value()) : std::nullopt;
}

std::optional<OrError<uint64_t>> plainValue(const Invocation& call, std::string_view operand) {
  // As `po` and logs print an object: <UIView: 0x104e08f30; frame = …>
  if (const size_t at = operand.starts_with('<') ? operand.find(" 0x") : std::string_view::npos;
      at != std::string_view::npos)
    operand = operand.substr(at + 1, operand.find_first_of(";> ", at + 1) - at - 1);
  if (const auto number = operand == "nil" ? 0 : parseNumber(operand)) return *number;
  if (const auto place = placeInImage(call, operand)) return *place;
  if (operand.starts_with("0x") || (startsAsNumber(operand) && !parseDigits(operand, 16))) {
    return Error::badInput("{} is not a number that fits 64 bits", operand);
  }
  if (operand.starts_with('$')) return registerOperand(call, operand);
  return call.session.host().frameValue(operand);
}

// Nothing if the operand can only be a class's name.
std::optional<OrError<uint64_t>> valueOperand(const Invocation& call, std::string_view operand) {
  const std::vector<size_t> steps = ivarStepsIn(operand);
  if (steps.empty()) return plainValue(call, operand);
  const auto follow = [&](const OrError<uint64_t>& root, size_t start) -> OrError<uint64_t> {
    const Runtime& runtime = *TRY(call.session.runtime());
    return root ? followIvars(runtime, *root, operand, start) : root;
  };
  const std::string_view root = operand.substr(0, steps.back());
  const bool isResult = root.starts_with('$') && root.find_first_of("0123456789R") == 1;
  if (startsAsNumber(root) || root.starts_with('<') || root == "nil" || (root.starts_with('$') && !isResult)) {
    if (const auto value = plainValue(call, root)) return follow(*value, steps.back());
  }
  // Debug information goes as far as it can, since it knows structs too.
  auto whole = plainValue(call, operand);
  if (whole && (*whole || (!isResult && whole->failure().kind == Error::Kind::BadInput))) return whole;
  for (const size_t start : steps) {
    const auto value = plainValue(call, operand.substr(0, start));
    if (!value || !*value) continue;
    auto found = follow(*value, start);
    // A variable may have the name of a Swift class's module.
    const auto runtime = call.session.runtime();
    if (!found && !whole && runtime && !(*runtime)->classes().named(operand).empty()) break;
    return found;
  }
  return whole;
}

}  // namespace

Error notFoundAmong(std::string_view what, std::string_view typed, const std::vector<std::string_view>& names) {
  const std::vector<std::string> near = nearNames(typed, names);
  if (near.empty()) return Error::notFound("no {} named {}", what, typed);
  return Error::notFound("no {} named {}; did you mean {}?", what, typed, fmt::join(near, ", "));
}

OrError<uint64_t> wordOperand(const Invocation& call, std::string_view operand) {
  if (auto value = valueOperand(call, operand)) return *value;
  return TRY(namedClass(call, operand)).value();
}

OrError<Address> classOperand(const Invocation& call, std::string_view operand) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const auto value = valueOperand(call, operand);
  if (!value) return namedClass(call, operand);
  const uint64_t word = TRY(*value);
  // A superclass word pasted from memory still has its signature.
  const Identity object =
      identify(runtime, isTagged(runtime.abi().tags, word) ? word : runtime.abi().strip(word).value());
  if (object.self || (object.cls && object.cls->isMeta() && object.kind != ObjectKind::Tagged)) return object.address;
  if (object.cls) return object.cls->address();

  // A damaged or unreadable class is still one, if an image lists it or an object claims it.
  const auto& listed = runtime.classes().all().classes;
  for (const Address address : {object.address, object.classAddress}) {
    if (std::ranges::find(listed, address, &ListedClass::address) != listed.end()) return address;
  }
  if (object.kind == ObjectKind::Nil) return Error::notFound("nil has no class");
  if (object.kind == ObjectKind::Invalid || object.kind == ObjectKind::Freed) {
    return Error::notFound("{} is {}: {}", Address(word), describe(object), object.reason);
  }
  return Error::notFound("the class of {} is unknown: {}", Address(word), object.reason);
}

OrError<Class> readableClassOperand(const Invocation& call, std::string_view operand) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const auto cls = Class::read(runtime, TRY(classOperand(call, operand)));
  if (cls) return *cls;
  return Error::notFound("cannot read {}: {}", operand, runtime.process().explain(cls.failure()));
}

OrError<std::string_view> selectorOperand(const Invocation& call, std::string_view operand) {
  if (operand.starts_with("@selector(") && operand.ends_with(')')) return operand.substr(10, operand.size() - 11);
  if (operand.empty()) return Error::badInput("the selector is empty");
  const bool isValue = operand.starts_with('$') || operand.starts_with("0x") || operand == "_cmd";
  const auto value = isValue ? valueOperand(call, operand) : std::nullopt;
  if (!value) return operand;
  const Process& process = TRY(call.session.runtime())->process();
  const auto name = process.string(Address(TRY(*value)), "the selector's name");
  if (name && !name->empty()) return *name;
  return Error::notFound("{} is not a selector: {}", operand,
                         name ? "it points to an empty string" : process.explain(name.failure()));
}

OrError<const Thread*> threadInQuestion(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const std::vector<Thread>& threads = runtime.process().threads();
  if (threads.empty()) return Error::badInput("the target has no threads");
  std::optional<size_t> index = call.thread ? *call.thread - 1 : call.session.selectedThread();
  if (!index) index = threads.size() > 1 ? crash::crashedThread(runtime).value_or(0) : 0;
  if (*index >= threads.size())
    return Error::badInput("the target has {}, counted from 1", counted(threads.size(), "thread"));
  if (!threads[*index].registerValue("pc"))
    return Error::notFound("the target lacks the registers of thread {}", *index + 1);
  return &threads[*index];
}

NameFilter classPattern(const Invocation& call) { return matcherFor(call.arguments["PATTERN"].value_or("")); }

}  // namespace objc_isa
