#include "commands/debugger/pipe_channel.h"

#include <fmt/format.h>

#include <stdexcept>

#include "decoder/support/number.h"

namespace objc_isa {
namespace {

constexpr size_t kLongestHeadLine = size_t{1} << 22;
constexpr size_t kFieldPiece = size_t{1} << 16;

[[noreturn]] void brokenPipe() { throw std::runtime_error("the pipe to the debugger is broken"); }

}  // namespace

void PipeChannel::send(const Message& message) {
  std::string bytes = message.verb;
  for (const std::string& field : message.fields) bytes += fmt::format(" {}", field.size());
  bytes += '\n';
  for (const std::string& field : message.fields) bytes += field;
  if (std::fwrite(bytes.data(), 1, bytes.size(), output_) != bytes.size() || std::fflush(output_) != 0) brokenPipe();
}

// A piece at a time, so that a false length allocates no more than really comes.
std::string PipeChannel::readField(uint64_t length) {
  std::string field;
  while (field.size() < length) {
    const size_t piece = std::min<uint64_t>(length - field.size(), kFieldPiece);
    field.resize(field.size() + piece);
    if (std::fread(&field[field.size() - piece], 1, piece, input_) != piece) brokenPipe();
  }
  return field;
}

std::optional<Message> PipeChannel::receive() {
  std::string head;
  for (int letter = 0; (letter = std::getc(input_)) != '\n'; head += static_cast<char>(letter)) {
    if (letter == EOF && head.empty()) return std::nullopt;
    if (letter == EOF || head.size() > kLongestHeadLine) brokenPipe();
  }
  std::string_view rest = head;
  const auto nextWord = [&] {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    return word;
  };
  Message message{std::string(nextWord()), {}};
  while (!rest.empty()) {
    const auto length = parseDigits(nextWord());
    if (!length) brokenPipe();
    message.fields.push_back(readField(*length));
  }
  return message;
}

}  // namespace objc_isa
