// `pools`: which blocks are pages, whose they are, and what releasing each entry would do.
#include <gtest/gtest.h>

#include "fake_heap.h"

namespace fake {
namespace {

TEST(PoolPages, EachEntryHasItsVerdictAndItsReason) {
  HeapProcess process;
  const Word live = process.addNode();
  const Word freed = process.addObject(process.node);
  const Word dying = process.addNode();
  process.put(dying, process.isa(process.node.address, 0));
  const Word twice = process.addNode();
  const Class custom = process.addClass("Custom", &process.root);
  process.put(custom.address + 32, process.get(custom.address + 32) ^ 4);
  const Word counted = process.addInstance(custom);
  process.stack.isSaved = false;
  process.addPoolPage({0, live, freed, process.addBuffer({1, 2}), dying, twice, twice, counted, counted,
                       process.stack.start, process.node.address});
  process.expect("pools",
                 "complete=true; damaged_pages=[]; notes!~missing; notes!~nothing has been autoreleased;"
                 "entries/0/verdict=boundary; entries/1/verdict=live; entries/1/class=Node;"
                 "entries/2/verdict=dead; entries/2/reason~its block is free; entries/3/verdict=dead;"
                 "entries/4/verdict=dead; entries/4/reason~deallocating;"
                 "entries/5/reason=it will be released 2 times, but its retain count is 1; entries/7/verdict=live;"
                 "entries/9/verdict=unknown; entries/9/reason~not in the target; entries/10/verdict=live");
}

TEST(PoolPages, AClassThatIsCalledAZombieIsNotDead) {
  HeapProcess process;
  const Class zombie = process.addClass("_NSZombie_Node", &process.root);
  process.addPoolPage({zombie.address, process.addInstance(zombie)});
  process.expect("pools", "entries/0/verdict=live; entries/1/reason=it is a zombie");
}

TEST(PoolPages, ACopyOfAPageInABlockThatCannotBeOneIsIgnored) {
  HeapProcess process;
  const Word page = process.addPoolPage({0});
  std::vector<Word> copy;
  for (Word at = page; at < page + 64; at += 8) copy.push_back(process.get(at));
  process.addBuffer(copy);
  copy.resize(512);
  process.addBuffer(copy);
  process.expect("pools", "entries/0/verdict=boundary; entries/1=absent; damaged_pages=[]");
}

TEST(PoolPages, APageBelongsToTheThreadOnWhoseStackItsPthreadLies) {
  HeapProcess process;
  process.addThread({0});
  process.addPoolPage({0}, 0x1f0000000);
  process.expect("pools", "entries/0/thread=1");
  process.addPoolPage({0, 0}, process.addThread({0, 0}) + 8);
  process.addPoolPage({0}, process.app.data.allocate(16));
  process.expect("pools", "entries/0/thread=1; entries/1/thread=2; entries/2/thread=2; entries/3/thread=null");
}

TEST(PoolPages, AChildThatCannotBeReadIsDamageOnlyIfTheProcessLackedItToo) {
  HeapProcess process;
  const Word page = process.addPoolPage({0});
  process.put(page + 40, process.stack.start);
  process.stack.isSaved = false;
  process.expect("pools", "complete=false; damaged_pages=[]; notes~some entries are missing");
  process.put(page + 40, 0xdead0000);
  process.expect("pools", "complete=false; damaged_pages~0xdead0000; notes!~missing");
}

TEST(PoolPages, NotesSayWhatIsNotSeen) {
  HeapProcess process;
  process.expect("pools", "entries=[]; notes~nothing has been autoreleased, or a thread's one autorelease went");
  process.libobjc.sourceVersion = 818;
  process.expect("pools", "entries=[]; notes!~thread-specific data");
  process.addPoolPage({0});
  process.expect("pools", "notes!~nothing has been autoreleased; notes!~thread-specific data");
  process.libobjc.sourceVersion = 951;
  process.expect("pools", "notes!~nothing has been autoreleased; notes~newest autorelease");
}

}  // namespace
}  // namespace fake
