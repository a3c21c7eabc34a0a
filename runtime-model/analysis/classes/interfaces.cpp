#include "runtime-model/analysis/classes/interfaces.h"

#include <algorithm>
#include <unordered_set>

#include "decoder/support/word_map.h"
#include "runtime-model/objc/categories.h"
#include "runtime-model/objc/protocol.h"
#include "runtime-model/objc/swift_classes.h"

namespace objc_isa {
namespace {

// Visits each of `count` items once, after its parents. A cycle is entered anywhere.
template <class Parents, class Visit>
void parentsFirst(size_t count, Parents addParents, Visit visit) {
  enum class State : uint8_t { New, Waiting, Done };
  std::vector<State> states(count);
  std::vector<size_t> pending;
  for (size_t root = 0; root < count; ++root) {
    for (pending.push_back(root); !pending.empty();) {
      const size_t index = pending.back();
      if (states[index] == State::New) {
        states[index] = State::Waiting;
        addParents(index, [&](size_t parent) {
          if (states[parent] == State::New) pending.push_back(parent);
        });
        continue;
      }
      pending.pop_back();
      if (std::exchange(states[index], State::Done) == State::Waiting) visit(index);
    }
  }
}

struct Superclass {
  size_t place = 0;  // Past the last class if it is none of them.
  std::string_view name;
};

// A loop for each step, so that the CPU can wait for many classes' memory at once.
std::vector<Superclass> superclassesAmong(const Runtime& runtime, const std::vector<const ListedClass*>& classes) {
  WordMap<size_t> places(classes.size());
  for (size_t place = 0; const ListedClass* listed : classes) places.add(listed->address.value(), place++);
  std::vector<Address> addresses;
  addresses.reserve(classes.size());
  for (const ListedClass* listed : classes)
    addresses.push_back(ObjcClass::read(runtime, listed->address).valueOr({}).superclass);
  std::vector<Superclass> superclasses;
  superclasses.reserve(classes.size());
  for (const Address address : addresses) {
    const size_t* place = places.find(address.value());
    superclasses.push_back(place != nullptr ? Superclass{*place, classes[*place]->name}
                                            : Superclass{classes.size(), ""});
  }
  return superclasses;
}

std::string_view selectorOf(const ListedMethod& row) { return row.method.selector.value_or(""); }

// The compiler lists a member again for each time that the source declares it.
template <class Row, class Name>
void dropRepeats(std::vector<Row>& rows, Name nameOf) {
  if (rows.size() < 2) return;
  std::unordered_set<std::string_view> seen;
  std::erase_if(rows, [&](const Row& row) {
    const std::string_view name = std::invoke(nameOf, row);
    return !name.empty() && !seen.insert(name).second;
  });
}

void sortMembers(Interface& interface) {
  std::ranges::sort(interface.protocols);
  for (auto* rows : {&interface.properties, &interface.classProperties}) std::ranges::sort(*rows, {}, &Property::name);
  for (auto* rows :
       {&interface.methods, &interface.classMethods, &interface.optionalMethods, &interface.optionalClassMethods})
    std::ranges::sort(*rows, {}, selectorOf);
}

class InterfaceReader {
public:
  InterfaceReader(const Runtime& runtime, const InterfaceFilter& filter, const InterfaceVisitor& visit)
      : runtime_(runtime), process_(runtime.process()), filter_(filter), visit_(visit) {}

  Result<void> classes() {
    const ClassListing& listing = runtime_.classes().all();
    std::vector<const ListedClass*> wanted;
    for (const ListedClass& listed : listing.classes) {
      if (filter_.image(listed.image) && filter_.name(listed.name)) wanted.push_back(&listed);
    }
    if (filter_.isSorted) sortByReadableName(wanted, [](const ListedClass* listed) { return *listed; });
    const std::vector<Superclass> superclasses = superclassesAmong(runtime_, wanted);
    const auto addSuperclass = [&](size_t index, auto add) {
      if (superclasses[index].place != wanted.size()) add(superclasses[index].place);
    };
    parentsFirst(wanted.size(), addSuperclass, [&](size_t index) {
      start(Interface::Kind::Class, wanted[index]->name, wanted[index]->address, wanted[index]->image);
      note(readClass(superclasses[index].name));
      finish(wanted.size());
    });
    return listing.faults.empty() ? Result<void>() : listing.faults.front();
  }

  Result<void> categories() {
    Result<void> result;
    for (const Image& image : process_.images()) {
      if (!filter_.image(&image)) continue;
      Rows<Category> categories = runtime_.categories().inImage(image);
      if (filter_.isSorted) {
        std::ranges::sort(categories.rows, {}, [&](const Category& each) {
          return std::pair(refTo(runtime_, each.cls).name, process_.string(each.name, "a category's name").valueOr(""));
        });
      }
      if (categories.fault) result = *categories.fault;
      for (const Category& category : categories.rows) {
        const auto name = process_.string(category.name, "a category's name");
        start(Interface::Kind::Category, name.valueOr(""), Address(), &image);
        if (!name) note(name.failure());
        setBase(category.cls);
        if (!filter_.name(current_.name) && !filter_.name(current_.base.name)) continue;
        const auto list = [&](uint64_t word) { return singleList(runtime_.abi(), word, ListRef::Origin::Base); };
        add(list(category.instanceLists.protocols), addProtocols, current_.protocols);
        add(list(category.instanceLists.properties), addProperties, current_.properties);
        add(list(category.classLists.properties), addProperties, current_.classProperties);
        add(list(category.instanceLists.methods), addMethods, current_.methods);
        add(list(category.classLists.methods), addMethods, current_.classMethods);
        finish(0);
      }
    }
    return result;
  }

  Result<void> protocols() {
    Rows<ListedProtocol> all = listProtocols(runtime_);
    if (filter_.isSorted) std::ranges::sort(all.rows, {}, &ListedProtocol::name);
    std::vector<ListedProtocol> wanted;
    std::unordered_map<std::string_view, size_t> places;
    for (const ListedProtocol& listed : all.rows) {
      if (filter_.image(listed.image) && filter_.name(listed.name) && places.emplace(listed.name, wanted.size()).second)
        wanted.push_back(listed);
    }
    const auto addInherited = [&](size_t index, auto add) {
      for (const std::string_view name : inheritedProtocols(runtime_, wanted[index].address).valueOr({})) {
        if (const auto place = places.find(name); place != places.end()) add(place->second);
      }
    };
    parentsFirst(wanted.size(), addInherited, [&](size_t index) {
      start(Interface::Kind::Protocol, wanted[index].name, wanted[index].address, wanted[index].image);
      note(takeProtocol());
      finish(wanted.size());
    });
    return all.fault ? *all.fault : Result<void>();
  }

private:
  // The vectors keep their room from one interface to the next.
  void start(Interface::Kind kind, std::string_view name, Address address, const Image* image) {
    current_.kind = kind;
    current_.name = name;
    current_.address = address;
    current_.image = image;
    current_.base = {};
    current_.external = nullptr;
    current_.baseImage = nullptr;
    current_.isBaseVisited = current_.isRoot = false;
    current_.gap.clear();
    const auto clear = [](auto&... rows) { (rows.clear(), ...); };
    clear(current_.protocols, current_.ivars, current_.properties, current_.classProperties, current_.methods,
          current_.classMethods, current_.optionalMethods, current_.optionalClassMethods);
  }

  void finish(size_t total) {
    if (++visited_ % 256 == 0) process_.progress("Dumping", visited_, std::max(total, visited_));
    dropRepeats(current_.properties, &Property::name);
    dropRepeats(current_.classProperties, &Property::name);
    if (filter_.isSorted) sortMembers(current_);
    visit_(current_);
  }

  void note(const Result<void>& read) {
    if (!read && current_.gap.empty()) current_.gap = process_.explain(read.failure());
  }

  template <class AddRows, class Rows>
  void add(const ListRef& list, AddRows addRows, Rows& rows) {
    if (list.address) note(addRows(runtime_, list, rows));
  }

  void setBase(Address cls) {
    if (!cls) return;
    current_.base = refTo(runtime_, cls);
    current_.external = process_.externalAt(cls);
    if (current_.external != nullptr) return;
    current_.baseImage = process_.imageContaining(cls);
    current_.isBaseVisited = filter_.image(current_.baseImage) && filter_.name(current_.base.name);
    if (!current_.base.name.empty()) return;
    if (const auto read = Class::read(runtime_, cls); !read) note(read.failure());
  }

  // What was added at run time belongs to no category, so it is shown with the class.
  template <class AddRows, class Rows>
  void addOwn(const Class& cls, ListField field, AddRows addRows, Rows& rows) {
    add(baseListOf(cls, field), addRows, rows);
    if (!cls.rw().lists) return;
    for (const Result<ListRef>& list : listsOf(cls, field)) {
      if (!list) note(list.failure());
      if (list && list->origin != ListRef::Origin::Base && !process_.inSharedCache(list->address) &&
          process_.absenceAt(list->address) != Absence::InImage)
        add(*list, addRows, rows);
    }
  }

  // Swift compiles its offsets as if an Objective-C superclass had no ivars, so those that may slide say nothing.
  Result<void> addSwiftParts(const Class& cls) {
    if (!cls.superclass()) current_.base = runtime_.swiftClasses().superclassOf(cls);
    const InstanceLayout layout = layoutOf(cls);
    current_.ivars = layout.ivars.rows;
    for (Ivar& ivar : current_.ivars) ivar.isPlaced &= !layout.unsettled;
    return layout.ivars.fault ? *layout.ivars.fault : Result<void>();
  }

  // A superclass that has been visited need not be read again for its name.
  Result<void> readClass(std::string_view visitedSuperclass) {
    __builtin_prefetch(visitedSuperclass.data());
    const Class cls = TRY(Class::read(runtime_, current_.address));
    if (const auto name = current_.name.empty() ? cls.name() : current_.name; !name) note(name.failure());
    current_.isRoot = cls.isRoot();
    current_.isBaseVisited = !visitedSuperclass.empty();
    if (current_.isBaseVisited) {
      current_.base = {cls.superclass(), visitedSuperclass};
    } else {
      setBase(cls.superclass());
    }
    note(cls.isSwift() ? addSwiftParts(cls) : addIvars(cls, current_.ivars));
    addOwn(cls, &ListWords::protocols, addProtocols, current_.protocols);
    addOwn(cls, &ListWords::properties, addProperties, current_.properties);
    addOwn(cls, &ListWords::methods, addMethods, current_.methods);
    if (cls.isFuture() || !cls.isa()) return {};
    const Class metaclass = TRY(Class::read(runtime_, cls.isa()));
    addOwn(metaclass, &ListWords::properties, addProperties, current_.classProperties);
    addOwn(metaclass, &ListWords::methods, addMethods, current_.classMethods);
    return {};
  }

  Result<void> takeProtocol() {
    Protocol protocol = TRY(readProtocol(runtime_, current_.address));
    current_.protocols = std::move(protocol.inherits);
    current_.properties = std::move(protocol.properties);
    current_.classProperties = std::move(protocol.classProperties);
    current_.methods = std::move(protocol.requiredMethods);
    current_.classMethods = std::move(protocol.requiredClassMethods);
    current_.optionalMethods = std::move(protocol.optionalMethods);
    current_.optionalClassMethods = std::move(protocol.optionalClassMethods);
    auto types = protocol.extendedTypes.begin();
    for (auto* rows :
         {&current_.methods, &current_.classMethods, &current_.optionalMethods, &current_.optionalClassMethods}) {
      for (ListedMethod& row : *rows) {
        if (types != protocol.extendedTypes.end()) row.method.types = *types++;
      }
      dropRepeats(*rows, selectorOf);
    }
    return protocol.fault ? *protocol.fault : Result<void>();
  }

  const Runtime& runtime_;
  const Process& process_;
  const InterfaceFilter& filter_;
  const InterfaceVisitor& visit_;
  Interface current_;
  size_t visited_ = 0;
};

}  // namespace

Result<void> visitInterfaces(const Runtime& runtime, Interface::Kind kind, const InterfaceFilter& filter,
                             const InterfaceVisitor& visit) {
  InterfaceReader reader(runtime, filter, visit);
  if (kind == Interface::Kind::Protocol) return reader.protocols();
  return kind == Interface::Kind::Class ? reader.classes() : reader.categories();
}

}  // namespace objc_isa
