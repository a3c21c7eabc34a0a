#include "commands/framework/parameter.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "commands/framework/shell_words.h"
#include "decoder/arch/variant.h"
#include "decoder/support/number.h"

namespace objc_isa {
namespace {

std::vector<std::string> splitAt(char separator, std::string_view text) {
  std::vector<std::string> parts(1);
  for (const char letter : text) letter == separator ? void(parts.emplace_back()) : parts.back().push_back(letter);
  return parts;
}

OrError<std::string> checkedValue(const Parameter& parameter, const std::string& value) {
  const auto refusal = [&](std::string_view wanted) {
    return Error::badInput("{} '{}': it is {}", parameter.spellings().back(), value, wanted);
  };
  if (parameter.type == ValueType::Number && !parseNumber(value)) return refusal("a number from 0 up");
  if (parameter.type == ValueType::Path && value.empty()) return refusal("a path");
  if (const auto choices = parameter.choices(); !choices.empty() && std::ranges::count(choices, value) == 0)
    return refusal(fmt::format("one of {}", fmt::join(choices, ", ")));
  return parameter.type == ValueType::Path ? expandHome(value).string() : value;
}

}  // namespace

std::vector<std::string> Parameter::spellings() const { return splitAt(',', name); }

std::vector<std::string> Parameter::choices() const {
  if (type == ValueType::Variant) return splitAt('|', variantNames("|"));
  return type == ValueType::Choice ? splitAt('|', valueName) : std::vector<std::string>();
}

std::string Parameter::synopsis() const {
  if (isOperand()) return std::string(name);
  return fmt::format("{}{}{}", fmt::join(spellings(), ", "), valueName.empty() ? "" : " ", valueName);
}

std::string Parameter::explanation() const {
  if (type == ValueType::Variant) return fmt::format("{}: {}", help, variantNames(", "));
  return fallback.empty() ? std::string(help) : fmt::format("{} (default: {})", help, fallback);
}

const Parameter* operandAt(std::span<const Parameter> parameters, size_t position) {
  for (const Parameter& each : parameters) {
    if (each.isOperand() && (position-- == 0 || each.kind == Parameter::Kind::Repeated)) return &each;
  }
  return nullptr;
}

const Parameter* optionWithValue(std::span<const Parameter> parameters, std::string_view spelling) {
  for (const Parameter& each : parameters) {
    if (each.kind != Parameter::Kind::Flag && std::ranges::count(each.spellings(), spelling) != 0) return &each;
  }
  return nullptr;
}

const Arguments::Values& Arguments::valuesOf(std::string_view name) const {
  return values_.at(static_cast<size_t>(std::ranges::find(parameters_, name, &Parameter::name) - parameters_.begin()));
}

uint64_t Arguments::number(std::string_view name) const { return parseNumber(required(name)).value_or(0); }

OrError<void> Arguments::set(size_t index, std::span<const std::string> given) {
  const Parameter& parameter = parameters_[index];
  Values& values = values_[index];
  values.all.clear();
  values.last = parameter.fallback.empty() ? std::nullopt : std::optional<std::string>(parameter.fallback);
  for (const std::string& value : given) values.last = values.all.emplace_back(TRY(checkedValue(parameter, value)));
  return {};
}

}  // namespace objc_isa
