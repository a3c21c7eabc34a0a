// Streaming JSON in the interface's conventions: an address is a "0x…" string, a 64-bit integer is
// a decimal string, and an empty optional is null.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "commands/output/buffer.h"
#include "decoder/support/address.h"

namespace objc_isa {

class JsonWriter {
public:
  explicit JsonWriter(Buffer& buffer);
  JsonWriter(const JsonWriter&) = delete;
  JsonWriter& operator=(const JsonWriter&) = delete;
  ~JsonWriter();

  void beginObject();
  void endObject();
  void beginArray();
  void endArray();
  void key(std::string_view name);
  // Ends the line, and makes ready for another top-level object.
  void endDocument();

  void value(std::nullopt_t /*null*/);
  void value(bool flag);
  void value(uint32_t number);
  void value(double number);
  void value(Address address);
  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  void value(const std::string& text) { value(std::string_view(text)); }
  template <class T>
  void value(const std::optional<T>& held) {
    held ? value(*held) : value(std::nullopt);
  }
  // For a count or a size, which is far below 2^53.
  void count(std::string_view name, uint64_t number);
  // For a number within 2^53 of zero.
  void integer(std::string_view name, int64_t number);

  template <class T>
  void field(std::string_view name, const T& held) {
    key(name);
    value(held);
  }

  // NOLINTBEGIN(misc-no-recursion): a body that nests bounds its own depth.
  template <class Body>
  void object(Body body) {
    beginObject();
    body();
    endObject();
  }

  // The object whose fields `body` writes, or null.
  template <class T, class Body>
  void object(std::string_view name, const std::optional<T>& held, Body body) {
    key(name);
    held ? object([&] { body(*held); }) : value(std::nullopt);
  }

  template <class Body>
  void array(std::string_view name, Body body) {
    key(name);
    beginArray();
    body();
    endArray();
  }

  template <class Items, class Projection = std::identity>
  void values(std::string_view name, const Items& items, Projection projection = {}) {
    array(name, [&] {
      for (const auto& item : items) value(std::invoke(projection, item));
    });
  }

  // One object for each item, whose fields `body` writes.
  template <class Items, class Body>
  void objects(std::string_view name, const Items& items, Body body) {
    array(name, [&] {
      for (const auto& item : items) object([&] { body(item); });
    });
  }
  // NOLINTEND(misc-no-recursion)

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace objc_isa
