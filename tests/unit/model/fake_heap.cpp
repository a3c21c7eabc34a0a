// libmalloc's xzone_malloc.h and early_malloc.c, and objc4's objc-weak.h and NSObject-internal.h.
#include "fake_heap.h"

#include <algorithm>

namespace fake {

HeapProcess::HeapProcess(Records kind, Cpu cpuKind)
    : Process(cpuKind), records(kind), node(addClass("Node", &root, State::Initialized, 48)) {
  setIvars(node,
           {{"next", "@", 8}, {"other", "@", 16}, {"weak", "@", 24}, {"unretained", "@", 32}, {"context", "^v", 40}});
  put<uint32_t>(node.ro, 1U << 7);
  put(node.ro + 16, app.text.addText("\x02"));
  put(node.ro + 56, app.text.addText("!"));  // 0x21: skip two words, and take one.
  if (records == Records::None) return;

  // The zone, with its empty table of segments, and the arena's map come before the blocks.
  constexpr Word kZoneSize = 0x14000;
  arena = kHeap - 0x10000;
  zone = arena - kZoneSize;
  heap.bytes.insert(heap.bytes.begin(), kHeap - zone, 0);
  heap.used += kHeap - zone;
  heap.start = zone;
  const std::map<Word, Word> fields{{200, kZoneSize}, {208, 1},     {216, zone + 576},
                                    {384, kZoneSize}, {416, arena}, {488, zone + 0x4000}};
  for (const auto& [offset, value] : fields) put(zone + offset, value);
  put(arena + 8, 0x10000 / 16);
  zoneList = app.data.add({zone, 0, 0, 0});
  app.path = "/usr/lib/system/libsystem_malloc.dylib";
  app.exports = {{"_malloc_zones", app.data.add({zoneList})}, {"_malloc_num_zones", app.data.add({1})}};
}

// Pairs of words, with a bit for each 16 bytes: where blocks start, and which of those are in use.
void HeapProcess::markInUse(Word address, Word size) {
  if (records == Records::None) return;
  const auto mark = [&](Word at, Word half) {
    const Word unit = (at - kHeap + 15) / 16;
    setBits(arena + 224 + (16 * (unit / 64)) + half, Word{1} << (unit % 64));
  };
  mark(address, 0);
  mark(address, 8);
  mark(address + size, 0);
  put(arena + 24, get(arena + 24) + 1);
}

Word HeapProcess::addBuffer(const std::vector<Word>& words) {
  const Word address = heap.add(words);
  markInUse(address, 8 * words.size());
  return address;
}

Word HeapProcess::addInstance(const Class& cls, const std::vector<Word>& fields) {
  const Word address = addObject(cls, fields);
  markInUse(address, heap.start + heap.used - address);
  return address;
}

Word HeapProcess::addNode(const NodeIvars& ivars) {
  return addInstance(node, {ivars.next, ivars.other, ivars.weak, ivars.unretained, ivars.context});
}

Word HeapProcess::addArray(Word storage, Word count, Word capacity) {
  return addInstance(addClass("__NSArrayM", &root, State::Initialized, 48), {0, storage, capacity << 32, count << 32});
}

Word HeapProcess::addGlobal(const std::string& name, Word value) {
  return app.symbols["_" + name] = app.data.add({value});
}

Word HeapProcess::addThread(const std::vector<Word>& words, Registers registers) {
  stack.allocate(0x400);
  const Word top = registers[cpu == Cpu::Intel ? "rsp" : "sp"] = stack.add(words);
  threads.push_back(std::move(registers));
  return top;
}

// The magic, next, thread, parent, child, depth and hiwat.
Word HeapProcess::addPoolPage(const std::vector<Word>& entries, Word pthread) {
  heap.used = (heap.used + 0xfff) & ~Word{0xfff};
  const Word page = heap.start + heap.used;
  std::vector<Word> words{0x4f545541a1a1a1a1, 0x21455341454c4552, page + 56 + (8 * entries.size()), pthread, 0, 0, 0};
  words.insert(words.end(), entries.begin(), entries.end());
  words.resize(512);
  return addBuffer(words);
}

void HeapProcess::associate(Word owner, Word policy, Word value) {
  const std::vector<Word> values = denseMap(0x1230, false, {policy, value});
  const std::vector<Word> owners = denseMap(owner, true, values);
  markInUse(values[0], Word{4} * 24);
  markInUse(owners[0], Word{4} * 32);
  const Word map = libobjc.symbols.at("__ZN4objc19AssociationsManager11_mapStorageE");
  for (size_t index = 0; index < owners.size(); ++index) put(map + (8 * index), owners[index]);
  if ((get(owner) & 1) != 0) setBits(owner, 2);
}

// The table follows the count map. An entry has its object and four variables, each negated.
Word HeapProcess::registerWeak(Word object, const std::vector<Word>& variables) {
  std::vector<Word> entry{0 - object, 0, 0, 0, 0};
  std::ranges::transform(variables, entry.begin() + 1, [](Word variable) { return 0 - variable; });
  const Word table = setSideCount(object, 0) + 24;
  put(table, addBuffer(entry));
  put(table + 8, 1);
  setBits(object, 4);
  return table;
}

}  // namespace fake
