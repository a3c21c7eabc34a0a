#include "decoder/swift/swift_name.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "decoder/support/number.h"
#include "decoder/swift/demangle.h"

namespace objc_isa {
namespace {

// type    = C|V|O context name | G type type... _ | S letter | S number? _ | P context name _
// context = module | type
// name    = identifier | P identifier identifier        (private: a file's discriminator, then the name)
// NOLINTBEGIN(misc-no-recursion): bounded by kMaxDepth.
class NameDemangler {
public:
  using Text = std::optional<std::string>;

  explicit NameDemangler(std::string_view text) : rest_(text) {}

  Text whole() {
    const Text text = type(0);
    accept('$');  // Swift adds one to its standard library's generic classes.
    return rest_.empty() ? text : std::nullopt;
  }

private:
  static constexpr unsigned kMaxDepth = 32;
  static constexpr size_t kMaxLength = 4096;

  Text type(unsigned depth) {
    if (depth > kMaxDepth) return std::nullopt;
    if (accept('C') || accept('V') || accept('O')) return nominal(depth);
    if (accept('G')) return generic(depth);
    if (accept('S')) return substitution();
    if (!accept('P')) return std::nullopt;
    if (accept('_')) return "Any";
    const Text protocol = nominal(depth);
    return accept('_') ? protocol : std::nullopt;
  }

  Text context(unsigned depth) {
    if (accept('s')) return "Swift";
    const Text module = identifier();
    return module ? remember(*module) : type(depth + 1);
  }

  Text nominal(unsigned depth) {
    const Text outer = context(depth);
    if (accept('P')) identifier();
    const Text name = identifier();
    return outer && name ? remember(*outer + "." + *name) : std::nullopt;
  }

  Text generic(unsigned depth) {
    Text text = type(depth + 1);
    if (!text) return std::nullopt;
    for (const char* separator = "<"; !accept('_'); separator = ", ") {
      const Text argument = type(depth + 1);
      if (!argument || text->size() > kMaxLength) return std::nullopt;
      *text += separator + *argument;
    }
    return text->find('<') == std::string::npos ? std::nullopt : Text(*text + ">");
  }

  Text substitution() {
    if (accept('o')) return "__C";
    if (accept('s')) return "Swift";
    // These letters kept their meanings in the later mangling.
    for (const char letter : std::string_view("abdfiqSu")) {
      swift::Forest forest;
      if (accept(letter)) return spell(*demangleType(forest, std::string{'S', letter}), swift::Spelling::Qualified);
    }
    const auto number = digits();
    const uint64_t index = number ? *number + 1 : 0;
    return accept('_') && index < seen_.size() ? Text(seen_[index]) : std::nullopt;
  }

  Text identifier() {
    const auto length = digits();
    if (!length || *length == 0 || *length > rest_.size()) return std::nullopt;
    std::string text(rest_.substr(0, *length));
    rest_.remove_prefix(*length);
    return text;
  }

  std::optional<uint64_t> digits() {
    const std::string_view text = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    rest_.remove_prefix(text.size());
    return parseDigits(text);
  }

  Text remember(std::string text) {
    if (text.size() > kMaxLength) return std::nullopt;
    return seen_.emplace_back(std::move(text));
  }

  bool accept(char letter) {
    const bool found = rest_.starts_with(letter);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  std::string_view rest_;
  std::vector<std::string> seen_;
};
// NOLINTEND(misc-no-recursion)

// The identifier that starts `text`, or nothing.
std::string_view leadingIdentifier(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  return text.substr(digits, parseDigits(text.substr(0, digits)).value_or(0));
}

// C, letters for the functions around it, the module, those functions' signatures, L, a number, _ and its own name.
std::optional<std::string> localClassName(std::string_view text) {
  const size_t module = text.find_first_not_of("CVOFIZv");
  if (module == std::string_view::npos || !text.starts_with("C") || text.find_first_not_of('C') != 1)
    return std::nullopt;
  const std::string_view moduleName = leadingIdentifier(text.substr(module));
  for (size_t at = text.find('L'); at != std::string_view::npos && !moduleName.empty(); at = text.find('L', at + 1)) {
    const size_t mark = text.find_first_not_of("0123456789", at + 1);
    if (mark == std::string_view::npos || text[mark] != '_') continue;
    const std::string_view name = leadingIdentifier(text.substr(mark + 1));
    if (!name.empty() && text.substr(mark + 1) == fmt::format("{}{}", name.size(), name))
      return fmt::format("{}.{}", moduleName, name);
  }
  return std::nullopt;
}

struct Sugar {
  std::string_view name, opening, comma, closing;
};

constexpr auto kSugars = std::to_array<Sugar>({
    {"Swift.Optional<", "", ", ", "?"},
    {"Swift.Array<", "[", ", ", "]"},
    {"Swift.Dictionary<", "[", ": ", "]"},
    {"<", "<", ", ", ">"},
    {"(", "(", ", ", ")"},
});

class Sweetener {
public:
  // `text` starts just inside a list of generic arguments. Takes it as far as the end of that list.
  static std::optional<std::string> arguments(std::string_view& text) {
    Sweetener state;
    while (!text.empty() && !state.open_.empty()) text.remove_prefix(state.step(text));
    return state.open_.empty() ? std::optional(std::move(state.sweet_)) : std::nullopt;
  }

private:
  struct Open {
    const Sugar* sugar = nullptr;
    size_t start = 0;
    bool hasSpace = false;  // As a function's type has, which a suffix would not bind to.
  };

  // Returns how much of `text` it took.
  size_t step(std::string_view text) {
    const auto* sugar = std::ranges::find_if(kSugars, [&](const Sugar& each) { return text.starts_with(each.name); });
    if (sugar != kSugars.end()) {
      open_.push_back({sugar, sweet_.size()});
      sweet_ += sugar->opening;
      return sugar->name.size();
    }
    Open& last = open_.back();
    if (text.starts_with(", ")) {
      sweet_ += last.sugar->comma;
      return 2;
    }
    if (text.starts_with(last.sugar->name == "(" ? ')' : '>')) {
      if (last.hasSpace && last.sugar->opening.empty()) sweet_.insert(last.start, "(").append(")");
      sweet_ += last.sugar->closing;
      open_.pop_back();
      return 1;
    }
    constexpr std::string_view kModule = "Swift.";
    const std::string_view word =
        text.substr(0, text.starts_with("->") ? 2 : std::max<size_t>(text.find_first_of("<>(), "), 1));
    last.hasSpace |= word == " ";
    sweet_ += word.substr(word.starts_with(kModule) ? kModule.size() : 0);
    return word.size();
  }

  std::string sweet_ = "<";
  std::vector<Open> open_{{&kSugars[3]}};
};

}  // namespace

std::string withSugar(std::string_view text) {
  std::string_view rest = text.substr(0, text.find('"'));
  const std::string_view quoted = text.substr(rest.size());
  std::string sweet;
  for (size_t at = 0; (at = rest.find('<')) != std::string_view::npos;) {
    sweet += rest.substr(0, at);
    rest.remove_prefix(at + 1);
    const auto arguments = Sweetener::arguments(rest);
    if (!arguments) return std::string(text);
    sweet += *arguments;
  }
  return sweet.append(rest).append(quoted);
}

std::string readableName(std::string_view name) {
  if (name.starts_with("_$s")) {
    swift::Forest forest;
    if (const swift::Node* type = swift::subjectOfSymbol(forest, name)) return spell(*type, swift::Spelling::Qualified);
  }
  if (!name.starts_with("_Tt")) return std::string(name);
  if (auto plain = NameDemangler(name.substr(3)).whole()) return std::move(*plain);
  return localClassName(name.substr(3)).value_or(std::string(name));
}

std::optional<std::string> mangledClassName(std::string_view readable) {
  const auto nesting = static_cast<size_t>(std::ranges::count(readable, '.'));
  if (nesting == 0) return std::nullopt;
  std::string mangled = "_Tt" + std::string(nesting, 'C');
  for (size_t index = 0; index <= nesting; ++index) {
    const std::string_view part = readable.substr(0, readable.find('.'));
    readable.remove_prefix(std::min(part.size() + 1, readable.size()));
    mangled += index == 0 && part == "Swift" ? "s" : fmt::format("{}{}", part.size(), part);
  }
  return mangled;
}

}  // namespace objc_isa
