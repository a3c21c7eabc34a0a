// Failures as values. A Fault is about the target's bytes and is cheap, because one bad row must
// not cost the rest. An Error ends a command and is worded for the user.
#pragma once

#include <cassert>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "decoder/support/address.h"

namespace objc_isa {

struct Fault {
  enum class Kind : uint8_t {
    Unreadable,   // The target has no bytes there. Target::absenceAt says why.
    Corrupt,      // The bytes are there and cannot be what they should be.
    Unsupported,  // The bytes may be right, but we cannot interpret them.
  };

  Kind kind = Kind::Unreadable;
  Address address;
  const char* subject = "";  // "the class_ro_t"
  const char* problem = "";  // "has no name"

  static Fault unreadable(Address address, const char* subject) {
    return {Kind::Unreadable, address, subject, "cannot be read"};
  }
  static Fault corrupt(Address address, const char* subject, const char* problem) {
    return {Kind::Corrupt, address, subject, problem};
  }
  static Fault unsupported(Address address, const char* subject, const char* problem) {
    return {Kind::Unsupported, address, subject, problem};
  }
};

struct Error {
  enum class Kind : uint8_t { NotFound, BadInput };

  Kind kind = Kind::BadInput;
  std::string message;

  template <class... Args>
  static Error notFound(fmt::format_string<Args...> text, Args&&... args) {
    return {Kind::NotFound, fmt::format(text, std::forward<Args>(args)...)};
  }
  template <class... Args>
  static Error badInput(fmt::format_string<Args...> text, Args&&... args) {
    return {Kind::BadInput, fmt::format(text, std::forward<Args>(args)...)};
  }
};

template <class T, class Failure = Fault>
class [[nodiscard]] Result {
public:
  // Implicit, so that a function returns either one as it is.
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Failure failure) : state_(std::in_place_index<1>, std::move(failure)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() & { return *held<0>(state_); }
  T&& operator*() && { return std::move(*held<0>(state_)); }
  const T& operator*() const& { return *held<0>(state_); }
  T* operator->() { return held<0>(state_); }
  const T* operator->() const { return held<0>(state_); }
  const Failure& failure() const { return *held<1>(state_); }
  T valueOr(const T& fallback) const { return *this ? **this : fallback; }

private:
  template <size_t Index, class State>
  static auto* held(State& state) {
    assert(state.index() == Index);
    if (state.index() != Index) __builtin_unreachable();
    return std::get_if<Index>(&state);
  }

  std::variant<T, Failure> state_;
};

// Success is `return {};`.
template <class Failure>
class [[nodiscard]] Result<void, Failure> {
public:
  Result() = default;
  Result(Failure failure) : failure_(std::move(failure)) {}

  explicit operator bool() const { return !failure_; }
  void operator*() const {}
  const Failure& failure() const { return *failure_; }
  // For a part of an answer that says why it is short.
  const std::optional<Failure>& failureIfAny() const { return failure_; }

private:
  std::optional<Failure> failure_;
};

template <class T>
using OrError = Result<T, Error>;

}  // namespace objc_isa

// The value of a Result, or else a return of its failure from the enclosing function.
#define TRY(...)                        \
  __extension__({                       \
    auto tried = (__VA_ARGS__);         \
    if (!tried) return tried.failure(); \
    *std::move(tried);                  \
  })
