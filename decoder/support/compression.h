// Compressed files are not opened, but a user who gives one is told how to unpack it.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace objc_isa {

struct Compression {
  std::string_view magic;
  std::string_view name;
  std::string_view unpacker;
};

// Null for a file that is not compressed.
inline const Compression* compressionOf(std::string_view bytes) {
  static constexpr auto kFormats = std::to_array<Compression>({{"\x1f\x8b", "gzip", "gunzip"},
                                                               {"PK\3\4", "zip", "unzip"},
                                                               {"\3757zXZ", "xz", "unxz"},
                                                               {"BZh", "bzip2", "bunzip2"},
                                                               {"\x28\xb5\x2f\xfd", "zstd", "unzstd"},
                                                               {"7z\xbc\xaf", "7-Zip", "7z x"},
                                                               {"bvx", "LZFSE", "compression_tool -decode"}});
  const auto found =
      std::ranges::find_if(kFormats, [&](const Compression& format) { return bytes.starts_with(format.magic); });
  return found != kFormats.end() ? &*found : nullptr;
}

}  // namespace objc_isa
