#include "runtime-model/objc/protocol.h"

#include <unordered_set>

#include "runtime-model/objc/name_table.h"
#include "runtime-model/objc/shared_tables.h"

namespace objc_isa {
namespace {

constexpr const char* kProtocol = "the protocol";

// protocol_t, in words. A u32 size and u32 flags follow, and then the fields that the size covers:
// extended types, the demangled name and the class properties.
enum Field : uint8_t {
  kName = 1,
  kProtocols,
  kMethods,
  kClassMethods,
  kOptionalMethods,
  kOptionalClassMethods,
  kProperties,
  kFixedWords,
};

Result<std::string_view> nameAt(const Runtime& runtime, Address address) {
  return runtime.process().string(TRY(runtime.pointer(address + runtime.abi().words(kName), kProtocol)), kProtocol);
}

Result<std::vector<std::string_view>> readStrings(const Runtime& runtime, Address field, size_t count) {
  const Address array = TRY(runtime.pointer(field, kProtocol));
  const Record pointers = TRY(runtime.record(array, runtime.abi().words(count), kProtocol));
  std::vector<std::string_view> strings(count);
  for (size_t index = 0; index < count; ++index)
    strings[index] = TRY(runtime.process().string(runtime.abi().strip(pointers.wordAt(index)), kProtocol));
  return strings;
}

// Outside the shared cache, only the copy that the runtime chooses is given an isa.
bool wasChosen(const Runtime& runtime, const ListedProtocol& copy) {
  return !runtime.process().inSharedCache(copy.address) && runtime.word(copy.address, kProtocol).valueOr(0) != 0;
}

}  // namespace

Rows<ListedProtocol> listProtocols(const Runtime& runtime) {
  const Process& process = runtime.process();
  Rows<ListedProtocol> listed;
  std::unordered_set<Address> seen;
  const auto add = [&](Address address, const Image* image) {
    if (!seen.insert(address).second) return;
    const auto name = nameAt(runtime, address);
    if (name) listed.rows.push_back({address, *name, image});
    if (!name) listed.fault = name.failure();
  };
  for (const Image& image : process.images()) {
    const auto addresses = runtime.pointersIn(image, "__objc_protolist", "an image's protocol list");
    if (!addresses) listed.fault = addresses.failure();
    for (const Address address : addresses.valueOr({})) add(address, &image);
  }
  if (!process.hasRun()) return listed;

  std::unordered_set<Address> registered;
  for (const NameTableEntry& entry : readProtocolTable(runtime).valueOr({})) {
    registered.insert(entry.value);
    add(entry.value, process.imageContaining(entry.value));
  }
  std::vector<ListedProtocol> others;
  for (const ListedProtocol& each : std::exchange(listed.rows, {}))
    (registered.contains(each.address) || wasChosen(runtime, each) ? listed.rows : others).push_back(each);
  listed.rows.insert(listed.rows.end(), others.begin(), others.end());
  return listed;
}

ListedProtocol chosenCopy(const Runtime& runtime, const ListedProtocol& first) {
  if (wasChosen(runtime, first)) return first;
  const auto cached = runtime.sharedTables().findProtocols(first.name).valueOr({});
  return cached.empty() ? first : ListedProtocol{cached.front().address, first.name, cached.front().image};
}

Result<std::vector<std::string_view>> inheritedProtocols(const Runtime& runtime, Address address) {
  std::vector<std::string_view> names;
  const Address list = TRY(runtime.pointer(address + runtime.abi().words(kProtocols), kProtocol));
  if (list) TRY(addProtocols(runtime, {list}, names));
  return names;
}

Result<Protocol> readProtocol(const Runtime& runtime, Address address) {
  const Abi& abi = runtime.abi();
  const Record record = TRY(runtime.record(address, abi.words(kFixedWords) + 8, kProtocol));
  Protocol protocol;
  const auto add = [&](uint64_t word, auto addRows, auto& rows) {
    const ListRef list = singleList(abi, word, ListRef::Origin::Base);
    if (!list.address) return;
    if (const auto added = addRows(runtime, list, rows); !added) protocol.fault = added.failure();
  };
  add(record.wordAt(kProtocols), addProtocols, protocol.inherits);
  add(record.wordAt(kMethods), addMethods, protocol.requiredMethods);
  add(record.wordAt(kClassMethods), addMethods, protocol.requiredClassMethods);
  add(record.wordAt(kOptionalMethods), addMethods, protocol.optionalMethods);
  add(record.wordAt(kOptionalClassMethods), addMethods, protocol.optionalClassMethods);
  add(record.wordAt(kProperties), addProperties, protocol.properties);
  const uint64_t classProperties = abi.words(kFixedWords + 2) + 8;
  if (record.u32(abi.words(kFixedWords)) > classProperties) {
    add(TRY(runtime.word(address + classProperties, kProtocol)), addProperties, protocol.classProperties);
  }
  const uint64_t extendedTypes = abi.words(kFixedWords) + 8;
  if (record.u32(abi.words(kFixedWords)) > extendedTypes && !protocol.fault) {
    const size_t count = protocol.requiredMethods.size() + protocol.requiredClassMethods.size() +
                         protocol.optionalMethods.size() + protocol.optionalClassMethods.size();
    protocol.extendedTypes = readStrings(runtime, address + extendedTypes, count).valueOr({});
  }
  return protocol;
}

}  // namespace objc_isa
