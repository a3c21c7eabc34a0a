#include "runtime-model/analysis/dispatch/compiled_imps.h"

#include "runtime-model/symbols/symbols.h"

namespace objc_isa {

std::optional<Address> CompiledImps::pointerInFile(const Image* image, Address address) const {
  const Process& process = runtime_.process();
  const bool isCached = process.inSharedCache(address);
  const BinaryFile* file = !isCached && image != nullptr ? files_.fileOf(*image) : nullptr;
  if (!isCached && file == nullptr) return std::nullopt;
  const Chunk chunk = isCached ? process.sharedCache()->chunkAt(address, FilePages::All)
                               : files_.chunkAt(*image, address, FilePages::All);
  const auto bytes = slice(chunk.bytes, address - chunk.start, runtime_.abi().wordSize);
  if (!bytes) return std::nullopt;
  // Only chained fixups have been applied. Rebase opcodes add the slide to what is there.
  const bool isUnslid = file != nullptr && file->header.chainedFixups.size == 0;
  return runtime_.abi().strip(loadWord(*bytes, 0, runtime_.abi().wordSize) + (isUnslid ? image->slide() : 0));
}

// The runtime sorts a list in place, so entries are matched by name.
void CompiledImps::readList(const Image* image, Address list) {
  list_ = list;
  // clear() would keep, and sweep each time, the buckets of the largest list so far.
  compiled_ = decltype(compiled_)();
  const auto entries = EntryList::read(runtime_, list, kMethodListFlagMask, "a method list");
  for (uint32_t index = 0; entries && index < entries->size(); ++index) {
    const auto name = pointerInFile(image, entries->addressOf(index));
    const auto imp = pointerInFile(image, entries->addressOf(index) + runtime_.abi().words(kBigMethodImpWord));
    if (!name || !imp) return compiled_.clear();
    // An IMP outside the image is a pointer format that was not undone.
    if (image != nullptr && !image->contains(*imp)) return compiled_.clear();
    if (const auto selector = runtime_.process().string(*name, "")) compiled_.emplace(*selector, *imp);
  }
}

// A linker may fold two methods into one, so another's name at the IMP proves nothing by itself.
std::optional<CompiledImp> CompiledImps::fromSymbols(const Image& image, const Implementation& method) const {
  const Address imp = method.method.imp;
  const std::string name = methodName(runtime_, method);
  const bool isAtHome = image.contains(imp);
  const std::string_view symbol = isAtHome ? runtime_.symbols().nameAt(image, imp) : "";
  const std::string_view ownClass = std::string_view(name).substr(0, name.find_first_of("( "));
  if (symbol.starts_with(ownClass) && symbol.find_first_of("( ") == ownClass.size() &&
      symbol.ends_with(name.substr(name.find(' '))))
    return CompiledImp{false, imp, ""};
  if (isAtHome && symbol.empty()) return std::nullopt;
  if (const auto own = runtime_.symbols().find(image, name)) return CompiledImp{*own != imp, own, "its symbol"};
  if (isAtHome) return std::nullopt;
  return CompiledImp{true, std::nullopt, "its IMP is outside its image"};
}

std::optional<CompiledImp> CompiledImps::of(const Implementation& method) {
  if (!method.method.selector) return std::nullopt;
  const Image* image = runtime_.process().imageContaining(method.list.address);
  if (list_ != method.list.address) readList(image, method.list.address);
  const auto [first, last] = compiled_.equal_range(*method.method.selector);
  if (first == last) return image != nullptr ? fromSymbols(*image, method) : std::nullopt;
  const bool isChanged = std::none_of(first, last, [&](const auto& each) { return each.second == method.method.imp; });
  return CompiledImp{isChanged, std::next(first) == last ? std::optional(first->second) : std::nullopt, "its file"};
}

}  // namespace objc_isa
