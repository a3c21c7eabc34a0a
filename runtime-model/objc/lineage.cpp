#include "runtime-model/objc/lineage.h"

#include <algorithm>

#include "runtime-model/objc/class_index.h"

namespace objc_isa {
namespace {

// An unrealized class may still point at the twin that a future class replaced.
Result<Class> readSuperclass(const Class& cls) {
  const Class superclass = TRY(Class::read(cls.runtime(), cls.superclass()));
  return cls.isRealized() ? superclass : cls.runtime().classes().remapped(superclass);
}

// Drops the classes that repeat, given that the next would be `period` after its first appearance.
void trimCycle(std::vector<Class>& classes, size_t period) {
  size_t end = period;
  while (end < classes.size() && classes[end].address() != classes[end - period].address()) ++end;
  classes.erase(classes.begin() + static_cast<ptrdiff_t>(end), classes.end());
}

}  // namespace

Lineage Lineage::of(const Class& cls, size_t limit) {
  Lineage lineage;
  std::vector<Class>& classes = lineage.classes;
  classes.reserve(8);
  classes.push_back(cls);
  while (classes.back().superclass()) {
    if (classes.size() == limit) {
      lineage.fault = Fault::unsupported(cls.address(), "the class", "is past the limit on the depth of inheritance");
      return lineage;
    }
    auto next = readSuperclass(classes.back());
    if (!next) {
      lineage.fault = next.failure();
      return lineage;
    }
    // Brent's method: a cycle comes back to the class at the last power of two.
    const size_t mark = std::bit_floor(classes.size()) - 1;
    if (next->address() == classes[mark].address()) {
      trimCycle(classes, classes.size() - mark);
      lineage.isCycle = true;
      lineage.fault = Fault::corrupt(classes.back().address(), "the class", "closes a cycle of superclasses");
      return lineage;
    }
    classes.push_back(*next);
  }
  if (classes.back().awaitsSwift() && !classes.back().isRoot()) {
    lineage.fault = Fault::unsupported(classes.back().address(), "the class",
                                       "gets its superclass from Swift code that has yet to run");
  }
  return lineage;
}

Lineage Lineage::of(const Runtime& runtime, Address cls) {
  const auto first = Class::read(runtime, cls);
  return first ? of(*first) : Lineage{.classes = {}, .fault = first.failure()};
}

std::optional<size_t> Lineage::indexOf(Address cls) const {
  const auto found = std::ranges::find(classes, cls, &Class::address);
  return found == classes.end() ? std::nullopt : std::optional<size_t>(found - classes.begin());
}

bool Descent::includes(Address cls) {
  std::vector<Address> path;
  while (known_.try_emplace(cls, false).second) {
    path.push_back(cls);
    const auto read = Class::read(runtime_, cls);
    if (!read) gaps_.push_back(read.failure());
    const auto superclass = read ? readSuperclass(*read) : read.failure();
    // An ancestor need not be readable: it may be in a library that is not among the files.
    cls = read ? read->superclass() : Address();
    if (superclass) cls = superclass->address();
  }
  const bool answer = known_.at(cls);
  for (const Address each : path) known_.at(each) = answer;
  return answer;
}

// A metaclass does not point back at its class.
Address nonMetaClass(const Runtime& runtime, Address cls) {
  const auto metaclass = Class::read(runtime, cls);
  if (!metaclass || !metaclass->isMeta()) return cls;
  const auto hasIt = [&](Address address) {
    const auto header = ObjcClass::read(runtime, address);
    return header && header->isa == metaclass->address();
  };
  if (hasIt(metaclass->lazilyNamedClass())) return metaclass->lazilyNamedClass();
  for (const Address address : runtime.classes().named(metaclass->ref().name)) {
    if (hasIt(address)) return address;
  }
  for (const ListedClass& listed : runtime.classes().all().classes) {
    if (hasIt(listed.address)) return listed.address;
  }
  return cls;
}

}  // namespace objc_isa
