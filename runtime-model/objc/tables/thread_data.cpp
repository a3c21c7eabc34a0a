#include "runtime-model/objc/tables/thread_data.h"

namespace objc_isa {
namespace {

constexpr const char* kThreadData = "the thread's own data";
constexpr uint64_t kFirstKeyOffset = 224;
constexpr uint64_t kKeyCount = 768;
constexpr uint64_t kLargestStack = 64 << 20;
constexpr uint64_t kLargestDataSearched = 1 << 20;

// The main thread's is not above its stack, but in the data of libpthread or dyld.
std::optional<Address> pthreadInData(const Runtime& runtime, std::string_view imageName) {
  const Image* image = runtime.process().images().named(imageName);
  if (image == nullptr || image->header() == nullptr) return std::nullopt;
  for (const macho::Segment& segment : image->header()->segments) {
    if (!segment.writable) continue;
    const Address start = segment.range.start + image->slide();
    const Bytes bytes =
        runtime.process().bytes(start, std::min(segment.range.size, kLargestDataSearched), "").valueOr({});
    for (size_t offset = kFirstKeyOffset; offset + 8 <= bytes.size(); offset += 8) {
      if (const Address self = start + (offset - kFirstKeyOffset); load<uint64_t>(bytes, offset) == self.value())
        return self;
    }
  }
  return std::nullopt;
}

}  // namespace

Result<Address> ThreadData::find(size_t thread) const {
  const auto stackPointer = runtime_.process().threads()[thread].registerValue("sp");
  if (runtime_.abi().wordSize != 8)
    return Fault::unsupported(Address(), kThreadData, "is not read in a 32-bit process");
  const Address bottom(alignUp(stackPointer.value_or(0), kSmallestPage));
  for (Address page = bottom; stackPointer && page - bottom < kLargestStack; page = page + kSmallestPage) {
    const auto self = runtime_.word(page + kFirstKeyOffset, kThreadData);
    if (!self) break;
    if (*self == page.value()) return page;
  }
  for (const char* imageName : {"libsystem_pthread.dylib", "dyld"}) {
    if (const auto found = thread == 0 ? pthreadInData(runtime_, imageName) : std::nullopt) return *found;
  }
  return Fault::unsupported(Address(), kThreadData, "was not found above its stack");
}

Result<Address> ThreadData::pthreadOf(size_t thread) const {
  const auto known = pthreads_.find(thread);
  return known != pthreads_.end() ? known->second : pthreads_.emplace(thread, find(thread)).first->second;
}

Result<uint64_t> ThreadData::specific(size_t thread, uint64_t key) const {
  const Address pthread = TRY(pthreadOf(thread));
  if (key >= kKeyCount) return Fault::corrupt(pthread, kThreadData, "has no such key");
  return runtime_.word(pthread + kFirstKeyOffset + (8 * key), kThreadData);
}

// A descriptor is a thunk, a key and an offset. Newer versions of dyld pack the last two into one word, and put the
// variables' size in the top of the third.
std::vector<ThreadLocalVariable> threadLocalVariables(const Runtime& runtime) {
  constexpr uint64_t kDescriptorSize = 24;
  constexpr size_t kMostVariables = 1 << 20;
  const Process& process = runtime.process();
  std::vector<ThreadLocalVariable> variables;
  uint64_t asked = 0;
  for (const Image& image : process.images()) {
    const Range section = process.inSharedCache(image.address()) ? Range() : image.section("__thread_vars").valueOr({});
    for (Address at = section.start; section.contains(at) && asked < kMostVariables; at = at + kDescriptorSize) {
      const auto record = runtime.record(at, kDescriptorSize, "");
      if (!record) break;
      const uint64_t offset = record->u32(12) != 0 || record->u32(20) != 0 ? record->u32(12) : record->u32(16);
      for (size_t thread = 0; record->u32(8) != 0 && thread < process.threads().size(); ++thread, ++asked) {
        const uint64_t storage = runtime.memo<ThreadData>().specific(thread, record->u32(8)).valueOr(0);
        if (storage != 0) variables.push_back({thread, at, runtime.abi().strip(storage) + offset});
      }
    }
  }
  return variables;
}

}  // namespace objc_isa
