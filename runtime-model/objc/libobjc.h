// libobjc's exported variables and functions. Everything is absent if its header cannot be read.
#pragma once

#include <optional>
#include <string_view>

#include "runtime-model/process/process.h"

namespace objc_isa {

class Libobjc {
public:
  explicit Libobjc(const Process& process) : process_(process), image_(process.images().named("libobjc.A.dylib")) {}

  const Image* image() const { return image_; }
  const macho::Header* header() const { return image_ != nullptr ? image_->header() : nullptr; }

  std::optional<Address> exported(std::string_view symbol) const {
    return image_ != nullptr ? image_->exported(symbol) : std::nullopt;
  }

  template <class T>
  std::optional<T> variable(std::string_view symbol) const {
    const auto address = exported(symbol);
    if (!address) return std::nullopt;
    const auto value = process_.read<T>(*address, "a debugger variable");
    return value ? std::optional(*value) : std::nullopt;
  }

  std::optional<uint64_t> word(std::string_view symbol) const {
    if (header() != nullptr && header()->wordSize == 4) return variable<uint32_t>(symbol);
    return variable<uint64_t>(symbol);
  }

private:
  const Process& process_;
  const Image* image_;
};

}  // namespace objc_isa
