// `refs`: whose each word is that points to an object, and which path from a root is shown.
#include <gtest/gtest.h>

#include "fake_heap.h"

namespace fake {
namespace {

TEST(Referrers, EachWordIsNamedByWhatHoldsIt) {
  for (const Records records : {Records::Malloc, Records::None}) {
    HeapProcess process(records);
    const Word object = process.addNode();
    process.addThread({0}, {{"x3", object + 8}});
    process.registerWeak(object, {process.addGlobal("observer", object)});
    process.addThread({object});
    process.addNode({.other = object, .context = object + 16});
    process.addArray(process.addBuffer({object, 0}), 1, 2);
    process.associate(process.addNode(), 1, object);
    process.addPoolPage({0, object});
    process.expect("refs " + hex(object),
                   "count=8; references/0/name=x3 of thread 1; references/0/offset=8;"
                   "references/1/name~observer; references/1/ownership=weak;"
                   "references/2/kind=stack; references/2/name=thread 2;"
                   "references/3/name=other; references/3/ownership=strong;"
                   "references/4/name=context; references/4/ownership=unknown; references/4/offset=16;"
                   "references/5/kind=collection; references/5/name=[0];"
                   "references/6/name=association 0x1230; references/6/label=Node; references/6/class=Node;"
                   "references/7/kind=pool; references/7/name=an unknown thread");
  }
}

TEST(Referrers, AWordThatOnlyResemblesThePointerIsNone) {
  HeapProcess process;
  const Word object = process.addNode();
  const Word buffer = process.addBuffer({0, 0, object + (Word{1} << 32), 0});
  process.put(buffer + 4, object);
  process.heap.add({object});
  process.expect("refs " + hex(object), "count=0; path=[]; notes=[]");
}

TEST(Referrers, AnObjectExtendsToTheEndOfItsBlock) {
  for (const Records records : {Records::Malloc, Records::None}) {
    HeapProcess process(records);
    const Word object = process.addInstance(process.node, std::vector<Word>(9));
    process.addGlobal("extra", object + 64);
    process.expect("refs " + hex(object), records == Records::Malloc ? "references/0/offset=64" : "count=0");
  }
}

TEST(Referrers, MallocsRecordsOverruleWhatLooksLikeAHolder) {
  HeapProcess process;
  const Word object = process.addNode();
  process.addBuffer({0, 0, process.isa(process.node.address), object, 0, 0, 0, 0});
  process.expect("refs " + hex(object), "references/0/kind=buffer; references/0/name=+24");
}

TEST(Referrers, ABuffersSizeIsGivenWhetherOrNotTheHeapWasWalked) {
  HeapProcess process;
  const Word object = process.addNode();
  process.addBuffer({0, 0, object, 0});
  process.expect("refs --no-path " + hex(object), "references/0/label=32-byte buffer");
}

TEST(Referrers, ADeallocatingHolderKeepsItsClassButNotItsIvars) {
  HeapProcess process;
  const Word object = process.addNode();
  process.put(process.addNode({.next = object}), process.isa(process.node.address, 0));
  process.expect("refs " + hex(object),
                 "references/0/label=Node; references/0/name=+8; references/0/ownership=unknown");
}

// Swift's weak variable points to a side table, which has the object first and its counts at +16.
Word addWeaklyHeldSwiftObject(HeapProcess& process) {
  const Class cls = process.addClass("Model", &process.root);
  process.setBits(cls.address + 32, 2);
  process.put(cls.address + 40, 2);
  const Word object = process.addBuffer({cls.address, 0});
  const Word table = process.addBuffer({object, 0, 3, 2});
  process.put(object + 8, (Word{3} << 62) | (table >> 3));
  process.addGlobal("observer", table + 1);
  return object;
}

TEST(Referrers, AGlobalThatPointsToSwiftsSideTableIsWeak) {
  HeapProcess process;
  process.expect("refs " + hex(addWeaklyHeldSwiftObject(process)), "count=1; references/0/ownership=weak");
}

TEST(PathFromARoot, NoneRunsThroughSwiftsSideTable) {
  for (const Records records : {Records::Malloc, Records::None}) {
    HeapProcess process(records);
    process.expect("refs " + hex(addWeaklyHeldSwiftObject(process)), "path=[]");
    process.expect("leaks", "count=1");
  }
}

TEST(Referrers, AStackIsAStackThoughMallocHasFreedItsPages) {
  HeapProcess process;
  const Word object = process.addNode();
  process.heap.used += 0x1000;
  process.threads.push_back({{"sp", process.heap.add({object, 0})}});
  process.stack.add({0});
  process.expect("refs --no-path " + hex(object), "count=1; references/0/kind=stack; references/0/name=thread 1");
}

// Each root that is added is more telling than those before it.
TEST(PathFromARoot, TheMostTellingRootIsChosen) {
  HeapProcess process;
  const Word object = process.addNode();
  const std::string command = "refs " + hex(object);
  const std::string leftOver = "notes~left over";
  process.addGlobal("buffer", process.addBuffer({0, object}));
  process.expect(command, "path_length=2; path/1/label=16-byte buffer; path_is_strong=false");
  const Word stack = process.addThread({0, 0}, {{"x0", object}});
  process.expect(command, "path_length=1; path/0/kind=register; path_is_strong=true;" + leftOver);
  process.put(stack, object);
  process.expect(command, "path_length=1; path/0/kind=stack;" + leftOver);
  const Word holder = process.addNode({.next = object});
  process.expect(command, "path_length=1; path/0/kind=stack");
  process.put(stack, 0);
  process.threads[0]["x0"] = holder;
  process.expect(command, "path_length=2; path/0/name=x0 of thread 1; path/1/name=next");
  process.put(stack + 8, holder);
  process.expect(command, "path_length=2; path/0/name=thread 1; path/0/slot=" + hex(stack + 8));
  process.addGlobal("shared", process.addNode({.other = holder}));
  process.expect(command,
                 "path_length=3; path/2/name=next; path/3=absent; path/0/name~shared; notes~a global's ownership");
  process.addPoolPage({0, object});
  process.expect(command, "path_length=1; path/0/kind=pool; notes=[]");
  process.addGlobal("direct", object);
  process.expect(command, "path_length=1; path/0/name~direct");
}

TEST(PathFromARoot, AStepIsByAStrongIvarWhereThereIsOne) {
  HeapProcess process;
  const Class manual = process.addClass("Manual", &process.root);
  const Class mixed = process.addClass("Mixed", &manual, State::Initialized, 32);
  process.setIvars(manual, {{"delegate", "@", 8}});
  process.setIvars(mixed, {{"first", "@", 16}, {"second", "@", 24}});
  process.put(mixed.ro, (1U << 7) | (Word{16} << 32));
  process.put(mixed.ro + 16, process.app.text.addText("\x02"));
  const Word object = process.addNode();
  process.addGlobal("shared", process.addInstance(mixed, {object, object, object}));
  process.expect("refs --unmanaged " + hex(object), "path/1/name=first");
}

TEST(PathFromARoot, AnObjectOutsideTheHeapHasNoPathThroughIt) {
  HeapProcess process;
  const Word constant = process.app.data.add({process.isa(process.node.address), 0, 0, 0, 0, 0});
  const Word holder = process.addNode({.next = constant});
  process.put(holder + 16, holder);
  process.addGlobal("shared", holder);
  process.expect("refs " + hex(constant), "count=1; path=[]; cycle=null");
}

TEST(PathFromARoot, AnAssociationOnAClassIsARoot) {
  HeapProcess process;
  const Word object = process.addNode();
  process.associate(process.node.address, 1, object);
  process.expect("refs " + hex(object), "path_length=1; path/0/kind=association; path/0/label=the class Node");
}

// Apple's event_internal.h: a source's record has its owner inverted at +8, and at +16 a state that is set while it
// runs.
TEST(PathFromARoot, TheKernelKeepsARunningDispatchSource) {
  HeapProcess process;
  const Word source =
      process.addInstance(process.addClass("OS_dispatch_source", &process.root, State::Initialized, 96));
  const Word record = process.addBuffer({0, ~source, 1, 0, 0, 0, 0, 0});
  process.put(source + 88, record);
  process.expect("refs " + hex(source), "path/0/kind=kernel");
  process.put(record + 16, 0);
  process.expect("refs " + hex(source), "path=[]");
}

TEST(PathFromARoot, WithoutRecordsABufferIsGuessedToEndWhereTheNextStarts) {
  HeapProcess process(Records::None);
  const Word object = process.addNode();
  const Word before = process.addBuffer({0, 0});
  const Word buffer = process.addBuffer({0, object});
  const std::string command = "refs " + hex(object);
  const std::string unrooted =
      "path_length=1; path/0/kind=heap; path_is_strong=false; notes~no known block, and may be free";
  process.expect(command, unrooted);
  process.addGlobal("before", before);
  process.stack.add({buffer});
  process.expect(command, unrooted);
  process.addThread({buffer});
  process.expect(command,
                 "path_length=2; path/0/kind=stack; path/1/label=untyped memory; path/1/holder=" + hex(buffer));
  process.addGlobal("buffer", buffer);
  process.expect(command, "path_length=2; path/0/name~buffer; path/1/name=+8");
}

TEST(PathFromARoot, KnownObjectsArePreferredToAGuessedBuffer) {
  HeapProcess process(Records::None);
  const Word object = process.addNode();
  process.addGlobal("shared", process.addNode({.context = process.addNode({.context = object})}));
  process.addGlobal("buffer", process.addBuffer({0, object}));
  process.expect("refs " + hex(object), "path_length=3; path/2/name=context");
}

TEST(PathFromARoot, AGuessedBufferEndsAtTheNextObject) {
  HeapProcess process(Records::None);
  const Word object = process.addNode();
  process.addGlobal("buffer", process.addBuffer({0, 0}));
  process.addNode();
  process.addBuffer({0, object});
  process.expect("refs " + hex(object), "path_length=1; path/0/kind=heap");
}

}  // namespace
}  // namespace fake
