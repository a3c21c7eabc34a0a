// Only the decoder's own sources may include this, since it needs RapidJSON.
#pragma once

#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>

#include <string>
#include <string_view>

namespace objc_isa {

// Little-endian, unless a byte-order mark says otherwise. It ends at a NUL.
inline std::string fromUtf16(std::string_view bytes) {
  // RapidJSON's own StringBuffer does arithmetic on a null pointer.
  struct Sink {
    using Ch [[maybe_unused]] = char;
    void Put(char letter) { text.push_back(letter); }  // NOLINT(readability-identifier-naming): RapidJSON's name.
    std::string text;
  } output;
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(memory, rapidjson::kUTF16LE);
  while (input.Peek() != 0)
    rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(input, output);
  return std::move(output.text);
}

}  // namespace objc_isa
