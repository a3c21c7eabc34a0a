#include "runtime-model/analysis/dispatch/compiled_imps.h"

#include <algorithm>

#include "runtime-model/objc/replaced_imps.h"
#include "runtime-model/objc/tables/block_imps.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

using CompiledEntry = std::pair<std::string_view, Address>;

struct CompiledLists : std::unordered_map<Address, std::vector<CompiledEntry>> {
  explicit CompiledLists(const Runtime& /*runtime*/) {}
};

std::optional<Address> pointerInFile(const Runtime& runtime, const Image* image, Address address) {
  const Process& process = runtime.process();
  const BinaryFile* file = image != nullptr && !process.inSharedCache(address) ? process.fileOf(*image) : nullptr;
  // Rebase opcodes only add the slide to what the file has.
  const bool isUnslid = file != nullptr && file->header.chainedFixups.size == 0;
  Chunk chunk = isUnslid ? Chunk{} : process.chunkFromFiles(address, FilePages::All);
  for (size_t index = 0; isUnslid && index < file->header.segments.size() && !chunk.contains(address); ++index) {
    const macho::Segment& segment = file->header.segments[index];
    chunk = {segment.range.start + image->slide(), clamp(file->slice, segment.file.offset, segment.file.size)};
  }
  const auto bytes = slice(chunk.bytes, address - chunk.start, runtime.abi().wordSize);
  if (!bytes) return std::nullopt;
  return runtime.abi().strip(loadWord(*bytes, 0, runtime.abi().wordSize) + (isUnslid ? image->slide() : 0));
}

// The runtime sorts a list in place, so entries are matched by name.
std::vector<CompiledEntry> readCompiledList(const Runtime& runtime, const Image* image, Address list) {
  std::vector<CompiledEntry> compiled;
  const auto entries = EntryList::read(runtime, list, kMethodListFlagMask, "a method list");
  for (uint32_t index = 0; entries && index < entries->size(); ++index) {
    const auto name = pointerInFile(runtime, image, entries->addressOf(index));
    const auto imp = pointerInFile(runtime, image, entries->addressOf(index) + runtime.abi().words(kBigMethodImpWord));
    if (!name || !imp) return {};
    // An IMP outside the image is a pointer format that was not undone.
    if (image != nullptr && !image->contains(*imp)) return {};
    if (const auto selector = runtime.process().string(*name, "")) compiled.emplace_back(*selector, *imp);
  }
  std::ranges::sort(compiled);
  return compiled;
}

// A linker may fold two methods into one, so another's name at the IMP proves nothing by itself.
CompiledImp fromSymbols(const Runtime& runtime, const Image& image, const Implementation& method) {
  const Address imp = method.method.imp;
  const std::string name = methodName(runtime, method);
  const bool isAtHome = image.contains(imp);
  const std::string_view symbol = isAtHome ? runtime.symbols().nameAt(image, imp) : "";
  const std::string_view ownClass = std::string_view(name).substr(0, name.find_first_of("( "));
  if (symbol.starts_with(ownClass) && symbol.find_first_of("( ") == ownClass.size() &&
      symbol.ends_with(name.substr(name.find(' '))))
    return {false, std::nullopt, ""};
  if (isAtHome && symbol.empty()) return {};
  const auto own = runtime.symbols().find(image, name);
  if (own) return {own != imp, own != imp ? own : std::nullopt, "its symbol"};
  return isAtHome ? CompiledImp{} : CompiledImp{true, std::nullopt, "its IMP is outside its image"};
}

CompiledImp ofPointerBased(const Runtime& runtime, const Implementation& method) {
  if (!method.method.selector) return {};
  const Image* image = runtime.process().imageContaining(method.list.address);
  const auto [list, isNew] = runtime.memo<CompiledLists>().try_emplace(method.list.address);
  if (isNew) list->second = readCompiledList(runtime, image, method.list.address);
  const auto named = std::ranges::equal_range(list->second, *method.method.selector, {}, &CompiledEntry::first);
  if (named.empty()) return image != nullptr ? fromSymbols(runtime, *image, method) : CompiledImp{};
  const bool isChanged = std::ranges::find(named, method.method.imp, &CompiledEntry::second) == named.end();
  return {isChanged, isChanged && named.size() == 1 ? std::optional(named.front().second) : std::nullopt, "its file"};
}

}  // namespace

bool isAddedAtRunTime(const Process& process, const ListRef& list) {
  return list.origin == ListRef::Origin::Attached && process.absenceAt(list.address) != Absence::InImage;
}

CompiledImp compiledImpOf(const Class& owner, const Implementation& method) {
  const Runtime& runtime = owner.runtime();
  const Method& entry = method.method;
  if (!owner.isRealized() || isAddedAtRunTime(runtime.process(), method.list)) return {false, std::nullopt, ""};
  if (!entry.isSmall) return ofPointerBased(runtime, method);
  if (entry.mayBeReplaced) return {};
  return {entry.originalImp.has_value(), entry.originalImp, "the runtime's record"};
}

std::string swizzleRemark(const Class& owner, const Implementation& method) {
  if (compiledImpOf(owner, method).isChanged != true) return {};
  const Runtime& runtime = owner.runtime();
  const std::string place = codeBehindImp(runtime, runtime.symbols().containing(method.method.imp)).place();
  return "swizzled: runs " + (place.empty() ? "code in no image" : place);
}

bool isRootsOwn(const Class& owner, const Implementation& method, const Implementation* next) {
  return owner.isRoot() && (next == nullptr || next->depth != method.depth) &&
         compiledImpOf(owner, method).isChanged != true;
}

std::string whySwizzleIsUnknown(const Runtime& runtime, const Method& method) {
  if (!method.isSmall) return "whether a pointer-based method was swizzled is unknown: supply its binary with --images";
  return "a small method shows its compiled IMP, and a swizzle would not show: " +
         runtime.replacedImps().unavailableBecause();
}

}  // namespace objc_isa
