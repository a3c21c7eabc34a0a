#include "commands/output/json_writer.h"

#include <rapidjson/writer.h>

#include <charconv>

#include "commands/output/escape.h"

namespace objc_isa {

struct JsonWriter::State {
  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's names.
  struct Stream {
    using Ch = char;
    void Put(char letter) const { buffer->bytes().push_back(letter); }
    void Flush() {}
    Buffer* buffer;
  };
  // NOLINTEND(readability-identifier-naming)

  explicit State(Buffer& buffer) : stream{&buffer}, writer(stream) {}

  // RapidJSON places the punctuation. It would also copy the text a byte at a time, to no purpose.
  void plainString(std::string_view text) {
    writer.RawValue("\"", 1, rapidjson::kStringType);
    stream.buffer->append(text);
    stream.Put('"');
  }

  Stream stream;
  rapidjson::Writer<Stream> writer;
};

JsonWriter::JsonWriter(Buffer& buffer) : state_(std::make_unique<State>(buffer)) {}
JsonWriter::~JsonWriter() = default;

void JsonWriter::beginObject() { state_->writer.StartObject(); }
void JsonWriter::beginArray() { state_->writer.StartArray(); }
void JsonWriter::endArray() { state_->writer.EndArray(); }
void JsonWriter::key(std::string_view name) { state_->plainString(name); }

void JsonWriter::endObject() {
  state_->writer.EndObject();
  state_->stream.buffer->flushIfFull();
}

void JsonWriter::endDocument() {
  state_->stream.Put('\n');
  state_->writer.Reset(state_->stream);
}

void JsonWriter::value(std::nullopt_t /*null*/) { state_->writer.Null(); }
void JsonWriter::value(bool flag) { state_->writer.Bool(flag); }
void JsonWriter::value(uint32_t number) { state_->writer.Uint(number); }
void JsonWriter::value(double number) { state_->writer.Double(number); }

void JsonWriter::count(std::string_view name, uint64_t number) {
  key(name);
  state_->writer.Uint64(number);
}

void JsonWriter::integer(std::string_view name, int64_t number) {
  key(name);
  state_->writer.Int64(number);
}

void JsonWriter::value(Address address) {
  std::array<char, 18> text{'0', 'x'};
  state_->plainString(
      {text.data(), std::to_chars(text.data() + 2, text.data() + text.size(), address.value(), 16).ptr});
}

void JsonWriter::value(std::string_view text) {
  if (isPrintableAscii(text) && text.find('"') == std::string_view::npos && text.find('\\') == std::string_view::npos) {
    return state_->plainString(text);
  }
  const std::string valid = escaped(text, Controls::Keep);
  state_->writer.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
}

}  // namespace objc_isa
