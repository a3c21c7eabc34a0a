// What blocks, timers, strings and collections show and hold when they are empty, partial or oddly declared.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

TEST(Contents, ABlockThatIsAllHeaderNeedsNoLayout) {
  constexpr Word kOnHeapWithHelpers = (1U << 25) | (1U << 24) | 2;
  Process process;
  const Word cls = process.addClass("__NSMallocBlock__", &process.root).address;
  const Word block = process.heap.add({cls, kOnHeapWithHelpers, 0, process.app.data.add({0, 32, 0, 0})});
  process.expect("object " + hex(block), "contents=[]; notes!~unknown");
}

// CFRunLoop.c: the callout is at +144, and then come the context's version and info.
TEST(Contents, ATimerWithoutACalloutOrInfoHasNoTarget) {
  Process process;
  process.app.path = "/System/Foundation";
  const Word timer = process.addObject("__NSCFTimer", std::vector<Word>(23));
  const Word info = process.addObject("Son", {});
  process.put(timer + 160, info);
  process.expect("object " + hex(timer), "contents/0/name=info; contents/0/ownership=unknown");
  process.put(timer + 144, process.app.addFunction("__NSFireTimer"));
  process.put(timer + 160, 0);
  process.expect("object " + hex(timer), "contents=[]; description=absent");
}

TEST(Contents, HalfOfASurrogatePairTakesNoLetterWithIt) {
  Process process;
  const Word units = process.heap.add({0xde000062'0061d83d});
  process.expect("object " + hex(process.addObject("__NSCFString", {0x7d0, units, 4})), "description~ab");
}

TEST(Contents, AHolderGivesASetsCountWithoutReadingItsSlots) {
  Process process;
  process.stack.isSaved = false;
  const Word set = process.addObject("__NSSetM", {0, process.stack.start, ((Word{1} << 26) | 2) << 32});
  process.expect("object " + hex(set), "contents=null");
  process.expect("object " + hex(process.addObject("__NSSingleObjectArrayI", {set})),
                 "contents/0/description=__NSSetM of 2");
}

TEST(Contents, AnArrayWithNoRoomKeepsNothingAtItsOldBuffer) {
  Process process;
  const Class cls = process.addClass("__NSArrayM", &process.root, State::Initialized, 48);
  const Word lost = process.addObject("Son", {});
  process.threads = {{{"x0", process.addObject(cls, {0, lost, 0, 0})}, {"sp", process.stack.start}}};
  process.expect("leaks", "leaks/0/address=" + hex(lost) + "; leaks/1=absent");
}

TEST(Contents, ASliceTellsItsOwnershipOnlyIfItCouldSayWeak) {
  for (const auto& [members, ownership] :
       {std::pair{R"("usesStrong"B"usesWeak"B)", "strong"}, std::pair{R"("usesStrong"B"other"B)", "unknown"}}) {
    Process process;
    const Class cls = process.addClass("NSConcreteHashTable", &process.root, State::Initialized, 40);
    const std::string slice = std::string(R"({NSSlice="items"^^v)") + members + "}";
    process.setIvars(cls, {{"slice", slice, 8, 16}, {"count", "Q", 24}, {"capacity", "Q", 32}});
    const Word items = process.heap.add({process.addObject("Son", {})});
    process.expect("object " + hex(process.addObject(cls, {items, 1, 1, 1})),
                   std::string("contents/0/ownership=") + ownership);
  }
}

// Each superclass would cost a device round trips.
TEST(Contents, OnlyAClassNamedLikeAnErrorIsAskedWhetherItIsOne) {
  Process process;
  const Class error = process.addClass("NSError", &process.root);
  for (const auto& [name, fields] :
       {std::pair{"AppError", "description=an unknown domain, 7"}, std::pair{"Failure", "description=absent"}})
    process.expect("object " + hex(process.addObject(process.addClass(name, &error), {0, 7, 0})), fields);
}

TEST(Contents, AnArcClassMayLackEitherLayout) {
  Process process;
  const Class cls = process.addClass("Son", &process.root);
  process.setIvars(cls, {{"toy", "@", 8}});
  process.put<uint32_t>(cls.ro, 1U << 7);
  process.expect("object " + hex(process.addObject(cls)), "ivars/0/ownership=unretained; notes=[]");
}

TEST(Contents, AnIvarPastTheEndOfItsInstanceHoldsNothing) {
  Process process;
  const Class cls = process.addClass("Father", &process.root);
  process.setIvars(cls, {{"context", "^v", 24}});
  const Word father = process.addObject(cls);
  const Word lost = process.addObject("Son", {});
  process.put(lost + 8, lost);
  process.threads = {{{"x0", father}, {"sp", process.stack.start}}};
  process.expect("leaks", "leaks/0/address=" + hex(lost));
}

}  // namespace
}  // namespace fake
