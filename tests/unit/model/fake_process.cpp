// objc4-951.1: objc-runtime-new.h, isa.h, objc-cache.mm, maptable.h, NSObject.mm and llvm-DenseMap.h.
#include "fake_process.h"

#include <fmt/format.h>

#include <cstring>
#include <stdexcept>
#include <tuple>

namespace fake {
namespace {

constexpr Word kSignature = Word{0x2b} << 48;

uint8_t* bytesAt(Process& process, Word address, Word size) {
  for (Segment* segment : process.segments()) {
    if (address - segment->start <= segment->bytes.size() - size) return &segment->bytes[address - segment->start];
  }
  throw std::out_of_range("nothing is at " + hex(address));
}

uint32_t pointerHash(Word key) {
  key ^= key >> 4;
  key *= 0x8a970be7488fda55;
  return static_cast<uint32_t>(key ^ __builtin_bswap64(key));
}

}  // namespace

std::string hex(Word word) { return fmt::format("{:#x}", word); }

Process::Process(Cpu kind)
    : cpu(kind),
      app("/Applications/App", 0x100040000),
      libobjc("/usr/lib/libobjc.A.dylib", 0x190040000),
      heap{0x600000000000, std::vector<uint8_t>(0x10000), true, 0x100},
      stack{0x16f000000, std::vector<uint8_t>(0x4000), true},
      emptyCache_(libobjc.data.allocate(16)),
      nameTable_(heap.allocate(24)),
      sideTables_(libobjc.data.allocate(Word{64} * 64)) {
  libobjc.sourceVersion = 951;
  libobjc.exports = {{"__objc_empty_cache", emptyCache_},
                     {"_gdb_objc_realized_classes", libobjc.data.add({nameTable_})},
                     {"_objc_debug_side_tables_map", libobjc.data.add({sideTables_})}};
  for (const char* name : {"objc_msgSend", "objc_release", "_objc_msgForward_impcache", "_objc_msgForward"})
    libobjc.addFunction(name);
  libobjc.symbols["__ZN4objc19AssociationsManager11_mapStorageE"] = libobjc.data.allocate(24);
  libobjc.symbols["__ZN4objcL17smallMethodIMPMapE"] = libobjc.data.allocate(32);
  root = addClass("Root", nullptr, State::Initialized, 8);
}

std::vector<Segment*> Process::segments() {
  std::vector<Segment*> all{&app.text,     &app.data,     &app.linkedit,     &stack, &sharedCache,
                            &libobjc.text, &libobjc.data, &libobjc.linkedit, &heap};
  std::erase_if(all, [](const Segment* segment) { return segment->bytes.empty(); });
  return all;
}

void Process::putBytes(Word address, Word value, unsigned size) {
  std::memcpy(bytesAt(*this, address, size), &value, size);
}

Word Process::get(Word address) {
  Word word = 0;
  std::memcpy(&word, bytesAt(*this, address, 8), 8);
  return word;
}

// objc_class:  isa, superclass, cache (two words), bits
// class_ro_t:  u32 flags, instanceStart, instanceSize; ivarLayout at 16, name 24, baseMethods 32, baseProtocols 40,
//              ivars 48, weakIvarLayout 56, baseProperties 64
// class_rw_t:  u32 flags; ro_or_rw_ext at 8, firstSubclass 16, nextSiblingClass 24
Half Process::addHalf(Segment& home, Word name, uint32_t flags, uint32_t size, State state) {
  constexpr Word kRealizedAndLoaded = (1U << 31) | (1U << 23);
  constexpr Word kInitializedMeta = (1U << 29) | 1;
  constexpr Word kIsRwPointerWithDefaultRr = (Word{1} << 63) | 4;
  const bool isMeta = (flags & 1) != 0;
  Half half;
  half.ro = home.add({flags | (Word{isMeta ? size : 8} << 32), size, 0, name, 0, 0, 0, 0, 0});
  if (state == State::Initialized || state == State::MadeAtRunTime)
    half.rw = heap.add({kRealizedAndLoaded | (isMeta ? kInitializedMeta : 0), half.ro, 0, 0});
  const Word data = (half.rw != 0 ? half.rw | kIsRwPointerWithDefaultRr : half.ro);
  half.address = home.add({0, 0, emptyCache_, 0, data | (cpu == Cpu::Arm64e ? kSignature : 0), 0});
  return half;
}

Class Process::addClass(const std::string& name, const Class* superclass, State state, uint32_t size) {
  const bool isInImage = state == State::Compiled || state == State::Initialized;
  Segment& home = isInImage ? app.data : heap;
  const Word text = app.text.addText(name);
  const uint32_t rootFlag = superclass == nullptr ? 2 : 0;
  Class cls{addHalf(home, text, rootFlag, size, state), addHalf(home, text, rootFlag | 1, 40, state)};
  cls.rootMetaclass = superclass != nullptr ? superclass->rootMetaclass : cls.meta.address;
  put(cls.address, cls.meta.address);
  put(cls.address + 8, superclass != nullptr ? superclass->address : 0);
  put(cls.meta.address, cls.rootMetaclass);
  put(cls.meta.address + 8, superclass != nullptr ? superclass->meta.address : cls.address);
  if (cls.rw != 0 && superclass != nullptr) {
    put(cls.rw + 24, get(superclass->rw + 16));
    put(superclass->rw + 16, cls.address);
  }
  if (isInImage) app.classes.push_back(cls.address);
  if (state != State::Unregistered) namedClasses.emplace_back(text, cls.address);
  return cls;
}

Word Process::selector(const std::string& name) {
  if (!selectors_.contains(name)) selectors_[name] = app.text.addText(name);
  return selectors_[name];
}

// u32 entsize and flags (1: uniqued), u32 count, then {name, types, imp}.
Word Process::addMethodList(const std::string& owner, const std::vector<std::string>& selectors) {
  std::vector<Word> list{24 | 1 | (selectors.size() << 32)};
  for (const std::string& name : selectors)
    list.insert(list.end(),
                {selector(name), app.text.addText("v16@0:8"), app.addFunction(fmt::format("{} {}", owner, name))});
  return app.data.add(list);
}

void Process::setMethods(const Half& cls, const std::string& owner, const std::vector<std::string>& selectors) {
  put(cls.ro + 32, addMethodList(owner, selectors));
}

// {pointer to the offset, name, type, u32 log2 of the alignment, u32 size}
void Process::setIvars(const Class& cls, const std::vector<Ivar>& ivars) {
  std::vector<Word> list{32 | (ivars.size() << 32)};
  for (const Ivar& ivar : ivars) {
    const Word alignment = ivar.size >= 8 ? 3 : ivar.size / 2;
    list.insert(list.end(), {app.data.add({ivar.offset}), app.text.addText(ivar.name), app.text.addText(ivar.type),
                             alignment | (Word{ivar.size} << 32)});
  }
  put(cls.ro + 48, app.data.add(list));
}

Word Process::setCache(const Half& cls, const std::map<std::string, Word>& imps) {
  constexpr Word kMask = 7;
  const bool isIntel = cpu == Cpu::Intel;
  const Word buckets = heap.allocate(16 * (kMask + 1));
  const auto selAt = [&](Word slot) { return buckets + (16 * slot) + (isIntel ? 0 : 8); };
  const auto store = [&](Word slot, Word sel, Word imp) {
    put(selAt(slot), sel);
    put(selAt(slot) ^ 8, imp);
  };
  if (isIntel) store(kMask, 1, buckets);
  for (const auto& [name, imp] : imps) {
    const Word sel = selector(name);
    Word slot = (isIntel ? sel : sel ^ (sel >> 7)) & kMask;
    while (get(selAt(slot)) != 0) slot = (isIntel ? slot + 1 : slot - 1) & kMask;
    store(slot, sel, isIntel ? imp ^ cls.address : imp | kSignature);
  }
  put(cls.address + 16, isIntel ? buckets : buckets | (kMask << 48));
  put(cls.address + 24, (isIntel ? kMask : 0) | (imps.size() << 32));
  return buckets;
}

Word Process::isa(Word cls, Word extraRc) const {
  return cls | (cpu == Cpu::Intel ? 0x001d800000000001 : kSignature | 1) | (extraRc << 56);
}

Word Process::addObject(const Class& cls, const std::vector<Word>& fields) {
  std::vector<Word> words{isa(cls.address)};
  words.insert(words.end(), fields.begin(), fields.end());
  words.resize(std::max<size_t>(words.size(), static_cast<uint32_t>(get(cls.ro + 8)) / 8));
  return heap.add(words);
}

Word Process::addObject(const std::string& className, const std::vector<Word>& fields) {
  return addObject(addClass(className, &root), fields);
}

// buckets, u32 entries, u32 tombstones, u32 bucket count. The empty key is -1, which a disguise negates.
std::vector<Word> Process::denseMap(Word pointer, bool isDisguised, const std::vector<Word>& value) {
  std::vector<Word> buckets;
  for (uint32_t index = 0; index < 4; ++index) {
    const bool isHome = index == pointerHash(pointer) % 4;
    const Word key = isHome ? pointer : ~Word{0};
    buckets.push_back(isDisguised ? 0 - key : key);
    for (const Word word : value) buckets.push_back(isHome ? word : 0);
  }
  return {heap.add(buckets), 1, 4};
}

Word Process::setSideCount(Word object, Word word) {
  const Word map = sideTables_ + (64 * (((object >> 4) ^ (object >> 9)) % 64)) + 8;
  const std::vector<Word> head = denseMap(object, true, {word});
  for (size_t index = 0; index < head.size(); ++index) put(map + (8 * index), head[index]);
  return map;
}

// NXMapTable: prototype, u32 count, u32 bucket count - 1, buckets. An empty bucket's key is -1.
void Process::writeNameTable() {
  std::vector<Word> buckets;
  for (const auto& [name, cls] : namedClasses) buckets.insert(buckets.end(), {name, cls});
  while (buckets.size() < 128) buckets.insert(buckets.end(), {~Word{0}, 0});
  put(nameTable_ + 8, namedClasses.size() | (Word{63} << 32));
  put(nameTable_ + 16, heap.add(buckets));
}

void Process::expect(const std::string& command, const std::string& fields) {
  const std::pair before(heap, app.data);
  writeNameTable();
  for (Image* image : {&app, &libobjc}) image->link(cpu == Cpu::Intel);
  expectAnswer(this, command, "", fields);
  std::tie(heap, app.data) = before;
}

}  // namespace fake
