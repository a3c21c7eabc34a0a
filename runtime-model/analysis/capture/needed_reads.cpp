#include "runtime-model/analysis/capture/needed_reads.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "decoder/arch/registers.h"
#include "runtime-model/analysis/classes/class_view.h"
#include "runtime-model/analysis/dispatch/stopped_send.h"
#include "runtime-model/analysis/verify/layout_findings.h"
#include "runtime-model/analysis/verify/verify.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/protocol.h"
#include "runtime-model/objc/shared_tables.h"
#include "runtime-model/objc/tagged_classes.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {
namespace {

constexpr uint64_t kDeepestStack = 8 << 20;
constexpr uint64_t kRedZone = 128;
// A symbol for each method of the shared cache's unrealized classes could be most of the file.
constexpr size_t kMostIdleSymbols = 100'000;
// How much is kept of a buffer that an object points to, such as a collection's storage.
constexpr uint64_t kBufferKept = 1024;

// Not through Selectors, which would keep a million names.
void rehearseSelector(const Runtime& runtime, std::string_view name) {
  if (runtime.sharedTables().hasSelectors()) static_cast<void>(runtime.sharedTables().findSelector(name));
}

void rehearseCache(const Class& cls, std::vector<Address>& imps) {
  const Runtime& runtime = cls.runtime();
  const auto cache = Cache::read(cls);
  if (!cache) return;
  for (const CacheEntry& entry : cache->entries().valueOr({})) {
    rehearseSelector(runtime, runtime.process().string(entry.selector, "").valueOr(""));
    imps.push_back(entry.imp);
  }
}

void rehearseClass(const Class& cls, std::vector<Address>& imps, std::vector<Address>& idleImps) {
  const Runtime& runtime = cls.runtime();
  const ClassView view = viewClass(cls);
  runtime.classes().isRegistered(cls);
  const bool isIdle = !cls.isRealized() && runtime.process().inSharedCache(cls.address());
  for (const auto* methods : {&view.methods, &view.classMethods}) {
    for (const ViewedMethod& viewed : methods->rows) {
      rehearseSelector(runtime, viewed.method.selector.value_or(""));
      (isIdle && viewed.origin == ListRef::Origin::Base ? idleImps : imps).push_back(viewed.method.imp);
    }
  }
  rehearseCache(cls, imps);
  if (const auto metaclass = Class::read(runtime, cls.isa())) rehearseCache(*metaclass, imps);
}

class Reach {
public:
  explicit Reach(const Runtime& runtime)
      : runtime_(runtime), process_(runtime.process()), regions_(process_.source().regions()) {}

  void addThread(size_t thread) {
    const RegisterReader registers = [&](std::string_view name) {
      return process_.source().registerValue(thread, name);
    };
    for (const std::string_view name : generalRegisters(runtime_.abi().variant.cpu)) {
      const uint64_t word = registers(name).value_or(0);
      process_.readSome(runtime_.abi().strip(word));
      add(word, false);
    }
    static_cast<void>(findStoppedSend(runtime_, registers));
    const Address stack = Address(registers("sp").value_or(0) - kRedZone).alignedDown(16);
    if (const Region* region = regionAt(stack + kRedZone)) {
      const Address start = std::max(stack, region->range.start);
      scan({start, std::min(region->range.end() - start, kDeepestStack)}, false);
    }
  }

  void addGlobals(const Image& image) {
    if (image.header() == nullptr) return;
    for (const macho::Segment& segment : image.header()->segments) {
      if (segment.writable) scan({segment.range.start + image.slide(), segment.range.size}, false);
    }
  }

  void follow() {
    for (size_t done = 0; !pending_.empty(); ++done) {
      if (done % 256 == 0) process_.progress("Following objects", done, done + pending_.size());
      const auto [address, isFromObject] = pending_.back();
      pending_.pop_back();
      const Identity object = identify(runtime_, address.value());
      if (object.kind == ObjectKind::Instance && object.cls) {
        scanObject({address, alignUp(object.cls->ro().instanceSize, runtime_.abi().wordSize)});
        viewObjects(runtime_, address.value(), 0, 1);
      } else if (isFromObject && !object.self) {
        scan({address, kBufferKept}, false);
      }
    }
  }

private:
  std::vector<Region>::const_iterator regionAfter(Address address) const {
    return std::ranges::upper_bound(regions_, address, {}, [](const Region& region) { return region.range.start; });
  }

  const Region* regionAt(Address address) const {
    const auto after = regionAfter(address);
    return after != regions_.begin() && (after - 1)->range.contains(address) ? &*(after - 1) : nullptr;
  }

  // An object's pointers are kept whatever they lead to, such as a C string. Others, only if they may be objects.
  void add(uint64_t word, bool isFromObject) {
    const Address address = runtime_.abi().strip(word);
    const Region* region = regionAt(address);
    if (isFromObject) process_.readSome(region != nullptr ? address : Address());
    if (region == nullptr || !region->writable || !address.isAligned(runtime_.abi().wordSize)) return;
    if (seen_.insert(address + (isFromObject ? 1 : 0)).second) pending_.emplace_back(address, isFromObject);
  }

  // Instances of a class with a damaged size all overlap, so what a large one covers is scanned once.
  void scanObject(Range range) {
    if (range.size <= kBufferKept) return scan(range, true);
    auto covered = largeObjects_.upper_bound(range.start);
    if (covered != largeObjects_.begin() && std::prev(covered)->second >= range.start) --covered;
    Address start = range.start;
    Address at = range.start;
    for (; covered != largeObjects_.end() && covered->first <= range.end(); covered = largeObjects_.erase(covered)) {
      if (at < covered->first) scan({at, covered->first - at}, true);
      start = std::min(start, covered->first);
      at = std::max(at, covered->second);
    }
    if (at < range.end()) scan({at, range.end() - at}, true);
    largeObjects_.emplace(start, std::max(at, range.end()));
  }

  // Files can fill a small hole between regions. A damaged size can span the address space, so a large one is leapt.
  void scan(Range range, bool isFromObject) {
    constexpr uint64_t kStep = uint64_t{1} << 20;
    const unsigned wordSize = runtime_.abi().wordSize;
    uint64_t hole = 0;
    for (Address at = range.start; range.contains(at);) {
      if (at != range.start) process_.progress("Following pointers", at - range.start, range.size);
      const uint64_t wanted = std::min(range.end() - at, kStep);
      const Bytes bytes = clamp(process_.readSome(at, wanted), 0, wanted);
      for (size_t offset = 0; offset + wordSize <= bytes.size(); offset += wordSize)
        add(loadWord(bytes, offset, wordSize), isFromObject);
      hole = bytes.empty() ? hole + kSmallestPage : 0;
      if (hole < kStep) {
        at = bytes.empty() ? at.alignedDown(kSmallestPage) + kSmallestPage : at + bytes.size();
      } else {
        const auto next = regionAfter(at);
        if (next == regions_.end()) return;
        at = next->range.start;
      }
    }
  }

  const Runtime& runtime_;
  const Process& process_;
  std::vector<Region> regions_;
  std::map<Address, Address> largeObjects_;  // The starts and ends of what they have covered, merged.
  std::unordered_set<Address> seen_;
  std::vector<std::pair<Address, bool>> pending_;
};

}  // namespace

std::vector<Address> rehearseRuntime(const Runtime& runtime) {
  const Process& process = runtime.process();
  if (const auto detection = detectRuntime(process, {})) gatherEvidence(runtime, *detection);
  runtime.taggedClasses();
  Selector nameless;
  runtime.selectors().searchReferences(nameless);
  for (const ListedProtocol& listed : listProtocols(runtime).rows)
    static_cast<void>(readProtocol(runtime, listed.address));

  std::vector<Address> imps;
  std::vector<Address> idleImps;
  Verifier verifier(runtime);
  const std::vector<ListedClass>& classes = runtime.classes().all().classes;
  for (size_t index = 0; index < classes.size(); ++index) {
    if (index % 64 == 0) process.progress("Reading classes", index, classes.size());
    verifier.checkPair(classes[index].address);
    if (const auto cls = Class::read(runtime, classes[index].address)) rehearseClass(*cls, imps, idleImps);
  }
  if (idleImps.size() <= kMostIdleSymbols) imps.insert(imps.end(), idleImps.begin(), idleImps.end());
  std::ranges::sort(imps);
  imps.erase(std::ranges::unique(imps).begin(), imps.end());
  return imps;
}

void rehearseObjects(const Runtime& runtime) {
  const Process& process = runtime.process();
  Reach reach(runtime);
  for (size_t thread = 0; thread < process.source().info().threadCount; ++thread) reach.addThread(thread);
  for (const Image& image : process.images()) {
    if (!process.inSharedCache(image.address()) || &image == runtime.libobjc().image()) reach.addGlobals(image);
  }
  reach.follow();
}

}  // namespace objc_isa
