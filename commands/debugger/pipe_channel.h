// The messages between the Python command and the CLI. Each is a verb and some fields of any bytes:
//
//   VERB LENGTH LENGTH...\n  then the fields, end to end
#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

namespace objc_isa {

struct Message {
  std::string verb;
  std::vector<std::string> fields;
};

// Throws std::runtime_error where the other end has gone or talks nonsense.
class PipeChannel {
public:
  PipeChannel(std::FILE* input, std::FILE* output) : input_(input), output_(output) {}

  void send(const Message& message);
  // Nothing if the input ends between two messages.
  std::optional<Message> receive();

private:
  std::string readField(uint64_t length);

  std::FILE* input_;
  std::FILE* output_;
};

}  // namespace objc_isa
