// Which classes exist. No single table of the runtime's has them all, so this joins the images'
// class lists, the name table, the shared cache's table, Swift's lists of types and the subclass tree.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "runtime-model/objc/class.h"
#include "runtime-model/objc/name_table.h"

namespace objc_isa {

struct ListedClass {
  Address address;
  const Image* image = nullptr;  // Null for a class made at run time.
  std::string_view name;         // Empty where the class is unreadable or unnamed.
  const Class* kept = nullptr;   // Most realized classes are, which spares each later pass its cache misses.
  Address idleSuperclass{};      // NOLINT(readability-redundant-member-init). So does this, of an idle class.

  Result<Class> read(const Runtime& runtime) const { return kept != nullptr ? *kept : Class::read(runtime, address); }
};

struct ClassListing {
  std::vector<ListedClass> classes;  // No metaclasses. Damaged and unreadable classes are kept.
  std::vector<Fault> faults;         // The tables that could not be read.
  bool hasSubclassTree = false;      // Some link of it could be followed.
};

class ClassIndex {
public:
  explicit ClassIndex(const Runtime& runtime) : runtime_(runtime) {}

  const ClassListing& all() const;
  // The same without the shared cache's unrealized classes, which are most of them and have no instances on the heap.
  const ClassListing& inUse() const;
  // The classes outside the shared cache, or all of them where it has no table. Far cheaper than all().
  const ClassListing& local() const;

  // By the runtime's spelling or Swift's. First comes the one that objc_getClass would give.
  // Where the indexes have none, this reads every class once.
  std::vector<Address> named(std::string_view name) const;
  // Whether an index has this class under its own name.
  bool isRegistered(const Class& cls) const;

  const Image* imageOf(const Class& cls) const;
  // The future class that took this one's place when its image loaded, or else the class itself.
  Class remapped(const Class& cls) const;

private:
  using NameIndex = std::unordered_map<std::string_view, std::vector<Address>>;
  enum class Idle : bool { LeftOut, Listed };

  ClassListing join(Idle idle) const;
  void addClassList(const Image& image, Idle idle, ClassListing& listing) const;
  void addLateClasses(Idle idle, ClassListing& listing) const;
  void addFromSubclassTree(ClassListing& listing) const;
  const Result<std::vector<NameTableEntry>>& nameTable() const;
  void indexNames() const;
  NameIndex indexEveryName() const;
  std::optional<Address> exported(std::string_view name) const;
  std::vector<Address> indexed(std::string_view name) const;

  const Runtime& runtime_;
  mutable std::optional<ClassListing> all_, inUse_, local_;
  mutable std::optional<Result<std::vector<NameTableEntry>>> nameTable_;
  mutable std::optional<std::unordered_map<Address, Address>> futureByMetaclass_;
  mutable std::deque<Class> kept_;
  mutable NameIndex byName_;
  mutable std::optional<NameIndex> everyName_;
  mutable std::deque<std::string> readableNames_;
  mutable bool namesIndexed_ = false;
};

}  // namespace objc_isa
