#include "runtime-model/analysis/classes/class_structs.h"

#include <fmt/ranges.h>

namespace objc_isa {
namespace {

std::string flagNames(uint32_t flags, std::span<const FlagName> names) {
  std::vector<std::string_view> set;
  for (const FlagName& flag : names) {
    if ((flags & flag.bit) != 0) set.push_back(flag.name);
  }
  return fmt::format("{}", fmt::join(set, " | "));
}

// Each structure has been read once already, by the class reader.
class StructReader {
public:
  StructReader(const Runtime& runtime, std::string_view type, Address address)
      : runtime_(runtime), raw_{type, address, {}} {}

  RawField& integer(std::string_view name, unsigned offset, unsigned size, std::string meaning = {}) {
    const Bytes bytes = runtime_.process().bytes(raw_.address + offset, size, "").valueOr({});
    uint64_t value = 0;
    std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(&value));
    return raw_.fields.emplace_back(RawField{name, offset, size, value, std::move(meaning)});
  }

  RawField& word(std::string_view name, unsigned offset, std::string meaning = {}) {
    return integer(name, offset, runtime_.abi().wordSize, std::move(meaning));
  }

  void classPointer(std::string_view name, unsigned offset, Address cls) {
    word(name, offset, cls ? refTo(runtime_, cls).label() : "nil");
  }

  // `tagged` names what the word points to when its low two bits are 1 or 2.
  void lists(std::string_view name, unsigned offset, std::array<std::string_view, 2> tagged) {
    RawField& field = word(name, offset);
    const uint64_t tag = field.value & 3;
    const std::string_view what = tag == 1 || tag == 2 ? tagged.at(tag - 1) : "one list";
    field.meaning =
        field.value == 0 ? "none" : fmt::format("{} at {}", what, runtime_.abi().strip(field.value).alignedDown(4));
  }

  void listArrays(unsigned start, Address ro) {
    constexpr std::array<std::string_view, 2> kTags{"an array of lists", "a list of lists"};
    const ClassListsOffsets at(runtime_.abi());
    word("ro", start, fmt::format("class_ro_t {}", ro));
    lists("methods", start + at.methods, kTags);
    lists("properties", start + at.properties, kTags);
    lists("protocols", start + at.protocols, kTags);
  }

  RawStruct finish() { return std::move(raw_); }

private:
  const Runtime& runtime_;
  RawStruct raw_;
};

std::string bitsMeaning(const Abi& abi, const ObjcClass& header, const Result<Class>& cls) {
  const bool isRw = cls && cls->rw().address;
  std::string text =
      fmt::format("{} {}", isRw ? "class_rw_t" : "class_ro_t", abi.strip(header.bits & abi.classes.dataMask));
  if (!cls) return "leads to no readable class";
  if ((header.bits & abi.classes.swiftBits) != 0) text += ", Swift";
  if ((header.bits & abi.classes.defaultRetainReleaseBit) != 0) text += ", default retain and release";
  if ((header.bits & abi.classes.rwPointerBit) != 0) text += ", FAST_IS_RW_POINTER";
  return text;
}

RawStruct objcClassStruct(const Runtime& runtime, const ObjcClass& header, const Result<Class>& cls) {
  const Abi& abi = runtime.abi();
  const ObjcClassOffsets at(abi);
  const CacheWords& cache = header.cache;
  StructReader reader(runtime, "objc_class", header.address);
  reader.classPointer("isa", 0, header.isa);
  reader.classPointer("superclass", at.superclass, header.superclass);
  if (cls && !cls->isRealized()) {
    reader.word("cache[0]", at.cache, "unused until the class is realized");
    reader.word("cache[1]", at.cache + abi.wordSize);
  } else {
    reader.word("cache[0]", at.cache,
                fmt::format("{} {}", cache.constant ? "constant cache" : "buckets", cache.buckets));
    const std::string flags = cache.flags ? fmt::format(", flags {:#x}", *cache.flags) : "";
    const std::string mask = cache.constant ? "" : fmt::format("mask {:#x}, ", cache.mask);
    reader.word("cache[1]", at.cache + abi.wordSize, fmt::format("{}occupied {}{}", mask, cache.occupied, flags));
  }
  reader.word("bits", at.bits, bitsMeaning(abi, header, cls));
  return reader.finish();
}

RawStruct rwStruct(const Class& cls) {
  const ClassRw& rw = cls.rw();
  const ClassRwOffsets at(cls.runtime().abi());
  StructReader reader(cls.runtime(), "class_rw_t", rw.address);
  reader.integer("flags", 0, 4, flagNames(rw.flags, kRwFlagNames));
  if (cls.runtime().abi().classes.hasRwExt) {
    reader.integer("witness", 4, 2);
    reader.word("ro_or_rw_ext", ClassRwOffsets::kRo,
                rw.ext ? fmt::format("class_rw_ext_t {}", rw.ext) : fmt::format("class_ro_t {}", cls.ro().address));
  } else {
    reader.integer("version", 4, 4);
    reader.listArrays(ClassRwOffsets::kRo, cls.ro().address);
  }
  if (!cls.runtime().abi().classes.hasSubclassLinks) return reader.finish();
  reader.classPointer("firstSubclass", at.firstSubclass, rw.firstSubclass);
  reader.classPointer("nextSiblingClass", at.nextSiblingClass, rw.nextSiblingClass);
  return reader.finish();
}

RawStruct roStruct(const Class& cls) {
  constexpr std::array<std::string_view, 2> kTags{"a list of lists", "one list"};
  const ClassRo& ro = cls.ro();
  const ClassRoOffsets at(cls.runtime().abi());
  StructReader reader(cls.runtime(), "class_ro_t", ro.address);
  reader.integer("flags", 0, 4, flagNames(ro.flags, kRoFlagNames));
  reader.integer("instanceStart", ClassRoOffsets::kInstanceStart, 4, fmt::format("{}", ro.instanceStart));
  reader.integer("instanceSize", ClassRoOffsets::kInstanceSize, 4, fmt::format("{}", ro.instanceSize));
  reader.word("ivarLayout", at.ivarLayout);
  reader.word("name", at.name, std::string(cls.ref().name));
  reader.lists("baseMethods", at.baseMethods, kTags);
  reader.lists("baseProtocols", at.baseProtocols, kTags);
  reader.lists("ivars", at.ivars, kTags);
  reader.word("weakIvarLayout", at.weakIvarLayout);
  reader.lists("baseProperties", at.baseProperties, kTags);
  return reader.finish();
}

}  // namespace

std::vector<RawStruct> anatomyOf(const Runtime& runtime, const ObjcClass& header) {
  const auto cls = Class::read(runtime, header);
  std::vector<RawStruct> structs{objcClassStruct(runtime, header, cls)};
  if (!cls) return structs;
  if (cls->rw().address) structs.push_back(rwStruct(*cls));
  if (cls->rw().ext) {
    StructReader reader(runtime, "class_rw_ext_t", cls->rw().ext);
    reader.listArrays(0, cls->ro().address);
    structs.push_back(reader.finish());
  }
  structs.push_back(roStruct(*cls));
  return structs;
}

}  // namespace objc_isa
