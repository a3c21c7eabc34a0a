#include "runtime-model/objc/class_index.h"

#include <algorithm>
#include <unordered_set>

#include "decoder/swift/swift_name.h"
#include "runtime-model/objc/categories.h"
#include "runtime-model/objc/shared_tables.h"
#include "runtime-model/objc/swift_classes.h"

namespace objc_isa {
namespace {

// A class_rw_t is always on the heap, so one word tells that a class of the shared cache is not realized.
bool isIdle(const Runtime& runtime, Address cls) {
  const Process& process = runtime.process();
  if (!process.inSharedCache(cls)) return false;
  const uint64_t bits = runtime.word(cls + ObjcClassOffsets(runtime.abi()).bits, "").valueOr(0);
  return process.inSharedCache(runtime.abi().strip(bits & runtime.abi().classes.dataMask));
}

// A realized class is a chain of cache misses, out to its name. Taken a link at a time for many, they overlap.
void prefetchRealized(const Runtime& runtime, std::vector<Address> links) {
  const Abi& abi = runtime.abi();
  const auto follow = [&](auto next) {
    for (Address& link : links) {
      if (link) link = next(link).valueOr({});
      if (link) __builtin_prefetch(runtime.process().readSome(link).data());
    }
  };
  follow([&](Address cls) -> Result<Address> {
    return abi.strip(TRY(ObjcClass::asStored(runtime, cls)).bits & abi.classes.dataMask);
  });
  follow([&](Address rw) { return runtime.pointer(rw + ClassRwOffsets::kRo, ""); });
  follow([&](Address roOrExt) { return roOrExt.isAligned(2) ? roOrExt : runtime.pointer(roOrExt - 1, ""); });
  follow([&](Address ro) { return runtime.pointer(ro + ClassRoOffsets(abi).name, ""); });
}

// Where only metaclasses have the links, their place is inferred. So one counts only if it leads to what it should.
std::array<Address, 2> childAndSibling(const Class& cls) {
  const Runtime& runtime = cls.runtime();
  if (runtime.abi().classes.hasSubclassLinks)
    return {cls.isMeta() ? Address() : cls.rw().firstSubclass, cls.rw().nextSiblingClass};
  const auto metaclass = Class::read(runtime, cls.isa());
  if (!metaclass || !metaclass->isRealized()) return {};
  const auto link = [&](unsigned offset) {
    const auto next = ObjcClass::read(runtime, runtime.pointer(metaclass->rw().address + offset, "").valueOr({}));
    const bool isKin = next && (next->superclass == cls.address() || next->superclass == cls.superclass());
    return isKin ? next->address : Address();
  };
  const ClassRwOffsets at(runtime.abi());
  return {link(at.firstSubclass), link(at.nextSiblingClass)};
}

void addOnce(std::vector<Address>& addresses, Address address) {
  if (std::ranges::find(addresses, address) == addresses.end()) addresses.push_back(address);
}

}  // namespace

const Result<std::vector<NameTableEntry>>& ClassIndex::nameTable() const {
  return nameTable_ ? *nameTable_ : nameTable_.emplace(readNameTable(runtime_));
}

void ClassIndex::addClassList(const Image& image, Idle idle, ClassListing& listing) const {
  const ImageList& images = runtime_.process().images();
  runtime_.process().progress("Listing classes", static_cast<uint64_t>(&image - &*images.begin()), images.size());
  auto addresses = runtime_.pointersIn(image, "__objc_classlist", "an image's class list");
  if (!addresses) return listing.faults.push_back(addresses.failure());
  if (idle == Idle::LeftOut) {
    std::erase_if(*addresses, [&](Address address) { return isIdle(runtime_, address); });
    if (!runtime_.process().source().info().isRemote) prefetchRealized(runtime_, *addresses);
  }
  if (listing.classes.empty()) listing.classes.reserve(addresses->size());
  for (const Address address : *addresses) {
    const auto cls = Class::read(runtime_, address);
    const bool isStub = cls ? cls->address() != address : cls.failure().kind == Fault::Kind::Unsupported;
    if (!address || isStub) continue;
    listing.classes.push_back({cls ? remapped(*cls).address() : address, &image, cls ? cls->ref().name : ""});
    // In a core of the modified pages, a later read may find that a file's bytes cannot be trusted.
    if (!cls || runtime_.process().mayLackWrites()) continue;
    if (idle == Idle::LeftOut && cls->isRealized()) listing.classes.back().kept = &kept_.emplace_back(*cls);
    if (cls->isIdle()) listing.classes.back().idleSuperclass = cls->superclass();
  }
}

const ClassListing& ClassIndex::local() const {
  if (local_) return *local_;
  const Process& process = runtime_.process();
  ClassListing& listing = local_.emplace();
  for (const Image& image : process.images()) {
    if (!process.inSharedCache(image.address()) || !runtime_.sharedTables().hasClasses())
      addClassList(image, Idle::Listed, listing);
  }
  if (!nameTable()) {
    listing.faults.push_back(nameTable().failure());
    return listing;
  }
  if (nameTable()->empty()) return listing;
  std::unordered_set<Address> seen(listing.classes.size() * 2);
  for (const ListedClass& listed : listing.classes) seen.insert(listed.address);
  for (const NameTableEntry& entry : *nameTable()) {
    if (!seen.insert(entry.value).second) continue;
    listing.classes.push_back(
        {entry.value, process.imageContaining(entry.value), process.string(entry.name, "").valueOr("")});
  }
  return listing;
}

const ClassListing& ClassIndex::all() const { return all_ ? *all_ : all_.emplace(join(Idle::Listed)); }
const ClassListing& ClassIndex::inUse() const { return inUse_ ? *inUse_ : inUse_.emplace(join(Idle::LeftOut)); }

ClassListing ClassIndex::join(Idle idle) const {
  ClassListing listing = local();
  if (runtime_.sharedTables().hasClasses()) {
    // The name table can hold a cached class too; it comes back below, with its image.
    const auto isCached = [&](const Image* image) {
      return image != nullptr && runtime_.process().inSharedCache(image->address());
    };
    std::erase_if(listing.classes, [&](const ListedClass& listed) { return isCached(listed.image); });
    for (const Image& image : runtime_.process().images()) {
      if (isCached(&image)) addClassList(image, idle, listing);
    }
  }
  addLateClasses(idle, listing);
  if (runtime_.process().hasRun()) addFromSubclassTree(listing);
  return listing;
}

// One that the name table had is in the memory of Swift's runtime, and so had the wrong image.
void ClassIndex::addLateClasses(Idle idle, ClassListing& listing) const {
  std::unordered_map<Address, const Image*> late;
  std::vector<Address> order;
  for (const Image& image : runtime_.process().images()) {
    const Rows<Address>& classes = runtime_.swiftClasses().lateClassesOf(image);
    if (classes.fault && image.header() != nullptr) listing.faults.push_back(*classes.fault);
    for (const Address address : classes.rows) {
      const bool isWanted = idle == Idle::Listed || runtime_.swiftClasses().standInAt(address) == nullptr;
      if (isWanted && late.emplace(address, &image).second) order.push_back(address);
    }
  }
  for (size_t index = 0; index < listing.classes.size() && !late.empty(); ++index) {
    if (const auto known = late.extract(listing.classes[index].address)) listing.classes[index].image = known.mapped();
  }
  for (const Address address : order) {
    if (late.contains(address)) listing.classes.push_back({address, late[address], refTo(runtime_, address).name});
  }
}

// Only here are the generic, unnamed and half-built classes. A root metaclass is a child of its
// root class, so it can stand between two siblings.
void ClassIndex::addFromSubclassTree(ClassListing& listing) const {
  std::vector<ListedClass> listed;
  std::ranges::copy_if(listing.classes, std::back_inserter(listed), [&](const ListedClass& each) {
    return each.kept != nullptr || !isIdle(runtime_, each.address);
  });
  std::unordered_set<Address> seen(listed.size() * 2);
  for (const ListedClass& each : listed) seen.insert(each.address);
  std::vector<Address> pending;
  const auto follow = [&](const Class& cls) {
    for (const Address next : childAndSibling(cls)) {
      if (next) listing.hasSubclassTree = true;
      if (next && seen.insert(next).second) pending.push_back(next);
    }
  };
  for (const ListedClass& each : listed) {
    if (const auto cls = each.read(runtime_)) follow(*cls);
  }
  while (!pending.empty()) {
    const auto cls = Class::read(runtime_, pending.back());
    pending.pop_back();
    if (!cls || !cls->isRealized()) continue;
    follow(*cls);
    if (!cls->isMeta()) listing.classes.push_back({cls->address(), imageOf(*cls), cls->ref().name});
  }
  if (!listing.hasSubclassTree && !runtime_.abi().classes.hasSubclassLinks && !listed.empty()) {
    listing.faults.push_back(
        Fault::unsupported(listed.front().address, "the class",
                           "has no subclass links, through which alone Swift's generic classes are found"));
  }
}

// Where two classes share a name, the runtime answers with the one in its name table.
void ClassIndex::indexNames() const {
  namesIndexed_ = true;
  byName_.reserve(local().classes.size());
  for (const ListedClass& listed : local().classes) {
    if (listed.name.empty()) continue;
    byName_[listed.name].push_back(listed.address);
    if (listed.name.starts_with("_Tt"))
      byName_[readableNames_.emplace_back(readableName(listed.name))].push_back(listed.address);
  }
  if (!nameTable() || byName_.size() - readableNames_.size() == local().classes.size()) return;
  for (const NameTableEntry& entry : *nameTable()) {
    const auto twins = byName_.find(runtime_.process().string(entry.name, "").valueOr(""));
    if (twins == byName_.end()) continue;
    const auto chosen = std::ranges::find(twins->second, entry.value);
    if (chosen != twins->second.end()) std::iter_swap(twins->second.begin(), chosen);
  }
}

// A lone file has no twins to look for, so its export trie spares reading every class.
std::optional<Address> ClassIndex::exported(std::string_view name) const {
  const Process& process = runtime_.process();
  if (process.hasRun() || process.images().size() != 1) return std::nullopt;
  const auto address = process.images().begin()->exported(fmt::format("_OBJC_CLASS_$_{}", name));
  return address && refTo(runtime_, *address).name == name ? address : std::nullopt;
}

std::vector<Address> ClassIndex::indexed(std::string_view name) const {
  if (const auto address = namesIndexed_ ? std::nullopt : exported(name)) return {*address};
  if (!namesIndexed_) indexNames();
  std::vector<Address> found;
  if (const auto entry = byName_.find(name); entry != byName_.end()) found = entry->second;
  found.erase(std::ranges::unique(found).begin(), found.end());
  if (!runtime_.sharedTables().hasClasses()) return found;
  for (const auto& cached : runtime_.sharedTables().findClasses(name).valueOr({})) addOnce(found, cached.address);
  return found;
}

// For what indexed() misses: the classes that only the subclass tree has, and the shared cache's Swift names.
ClassIndex::NameIndex ClassIndex::indexEveryName() const {
  NameIndex index(all().classes.size());
  for (const ListedClass& listed : all().classes) {
    index[listed.name].push_back(listed.address);
    if (!listed.name.starts_with("_Tt")) continue;
    const std::string_view readable = readableNames_.emplace_back(readableName(listed.name));
    if (readable != listed.name) index[readable].push_back(listed.address);
  }
  // Reading the categories brings in the external classes that only they refer to.
  if (!runtime_.process().hasRun()) {
    for (const Image& image : runtime_.process().images()) runtime_.categories().inImage(image);
  }
  return index;
}

std::vector<Address> ClassIndex::named(std::string_view name) const {
  std::vector<Address> found = indexed(name);
  if (const auto mangled = found.empty() ? mangledClassName(name) : std::nullopt) found = indexed(*mangled);
  if (!found.empty() || name.empty()) return found;
  if (!everyName_) everyName_ = indexEveryName();
  if (const auto entry = everyName_->find(name); entry != everyName_->end()) return entry->second;
  if (const Address external = runtime_.process().source().externalClass(name)) found.push_back(external);
  return found;
}

bool ClassIndex::isRegistered(const Class& cls) const {
  return std::ranges::any_of(indexed(cls.ref().name), [&](Address address) {
    if (!cls.isMeta()) return address == cls.address();
    const auto header = ObjcClass::read(runtime_, address);
    return header && header->isa == cls.address();
  });
}

// The cache's table spares a search of every image's segments.
const Image* ClassIndex::imageOf(const Class& cls) const {
  const Image* placed = runtime_.process().imagePlacedAt(cls.address());
  const bool mayBeBuiltLate = cls.isSwift() && (placed == nullptr || placed->name() == "libswiftCore.dylib");
  if (const Image* declaring = mayBeBuiltLate ? runtime_.swiftClasses().imageOf(cls) : nullptr) return declaring;
  if (placed != nullptr) return placed;
  if (runtime_.process().inSharedCache(cls.address()) && runtime_.sharedTables().hasClasses()) {
    for (const auto& cached : runtime_.sharedTables().findClasses(cls.ref().name).valueOr({})) {
      if (cached.address == cls.address()) return cached.image;
    }
  }
  return runtime_.process().imageContaining(cls.address());
}

// A resolved future class is on the heap, is realized at once, and keeps its twin's metaclass.
Class ClassIndex::remapped(const Class& cls) const {
  const Process& process = runtime_.process();
  if (!process.hasRun() || cls.isRealized() || cls.isMeta() || process.inSharedCache(cls.address()) || !nameTable())
    return cls;
  if (!futureByMetaclass_) {
    futureByMetaclass_.emplace();
    for (const NameTableEntry& entry : *nameTable()) {
      if (process.inSharedCache(entry.value) || process.imageContaining(entry.value) != nullptr) continue;
      if (const auto future = Class::read(runtime_, entry.value))
        futureByMetaclass_->emplace(future->isa(), entry.value);
    }
  }
  const auto future = futureByMetaclass_->find(cls.isa());
  return future == futureByMetaclass_->end() ? cls : Class::read(runtime_, future->second).valueOr(cls);
}

}  // namespace objc_isa
