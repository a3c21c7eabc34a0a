// Each encoding is what clang writes for the declaration beside it.
#include <gtest/gtest.h>

#include "decoder/objc/declaration.h"
#include "decoder/objc/near_names.h"
#include "decoder/swift/swift_name.h"
#include "seeded.h"

namespace objc_isa {
namespace {

TEST(Declaration, Variables) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"Q", "unsigned long long v"},
      {"r*", "const char *v"},
      {"^^v", "void **v"},
      {"[4[2i]]", "int v[4][2]"},
      {"^[4i]", "int (*v)[4]"},
      {"[4^i]", "int *v[4]"},
      {"^?", "void (*v)()"},
      {"b3", "unsigned int v : 3"},
      {R"(@"Father")", "Father *v"},
      {R"(@"<Greeter><Worker>")", "id<Greeter, Worker> v"},
      {R"(@?<v@?i@"Son">)", "void (^v)(int, Son *)"},
      {R"({Rect2="origin"{Point2="x"d"y"d}"size"{Point2="x"d"y"d}})", "struct Rect2 v"},
      {R"({?="a"@"b"@"Son""c"i})", "struct { id a; Son *b; int c; } v"},
      {"(?=if)", "union { int field0; float field1; } v"},
      {"{pair<int, void (*)(int)>=i^?}", "struct pair<int, void (*)(int)> v"},
      {"Ai", "_Atomic int v"},
  };
  for (const auto& [encoding, declaration] : cases) EXPECT_EQ(declareVariable(encoding, "v"), declaration);
}

TEST(Declaration, MethodsAndProperties) {
  EXPECT_EQ(declareMethod("release", "Vv16@0:8"), "(oneway void)release");
  EXPECT_EQ(declareMethod("at:put:", "B28@0:8i16^@20"), "(_Bool)at:(int)arg1 put:(id *)arg2");
  EXPECT_EQ(declareMethod("at:", "v16@0:8"), std::nullopt);
  EXPECT_EQ(declareProperty("adult", "TB,R,N,GisAdult,V_adult", PropertyOwner::Instance),
            "@property (readonly, nonatomic, getter=isAdult) _Bool adult");
  EXPECT_EQ(declareProperty("p", "T{pair<int, int>=ii},N", PropertyOwner::Class),
            "@property (class, nonatomic) struct pair<int, int> p");
}

TEST(Declaration, RefusesDeepNestingAndCutEncodings) {
  EXPECT_EQ(declareVariable(std::string(60000, '^') + "i", "v"), std::nullopt);
  const std::string whole = R"({?="a"[2^{B=i}]"b"@"Son"})";
  for (size_t length = 0; length < whole.size(); ++length)
    EXPECT_EQ(declareVariable(whole.substr(0, length), "v"), std::nullopt) << length;
}

TEST(Declaration, WhateverParsesKeepsItsName) {
  constexpr std::string_view kLetters = R"({}[]()^@?"<>=b12irv)";
  auto random = seededRandom();
  int parsed = 0;
  for (int round = 0; round < 50000; ++round) {
    std::string encoding(1 + (random() % 8), ' ');
    for (char& letter : encoding) letter = kLetters[random() % kLetters.size()];
    if (const auto declared = declareVariable(encoding, "NAME")) {
      ++parsed;
      EXPECT_NE(declared->find("NAME"), std::string::npos) << encoding;
    }
  }
  EXPECT_GT(parsed, 1000);
}

TEST(SwiftName, Readable) {
  EXPECT_EQ(readableName("_TtC4main3Dog"), "main.Dog");
  EXPECT_EQ(readableName("_TtCs12_SwiftObject"), "Swift._SwiftObject");
  EXPECT_EQ(readableName("_TtCV3App5Outer5Inner"), "App.Outer.Inner");
  EXPECT_EQ(readableName("_TtC3AppP33_0123456789ABCDEF0123456789ABCDEF6Hidden"), "App.Hidden");
  EXPECT_EQ(readableName("_TtP3App8Delegate_"), "App.Delegate");
  EXPECT_EQ(readableName("_TtGCs23_ContiguousArrayStorageSS_$"), "Swift._ContiguousArrayStorage<Swift.String>");
  EXPECT_EQ(readableName("_TtGC3App3BoxCS_3Dog_"), "App.Box<App.Dog>");
}

TEST(SwiftName, ArgumentsAreSpeltAsInSource) {
  for (const auto& [qualified, shown] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Swift._SetStorage<Swift.Int>", "Swift._SetStorage<Int>"},
           {"A.B<Swift.Optional<A.Swift.Node>, MySwift.C>.D", "A.B<A.Swift.Node?, MySwift.C>.D"},
           {"A.B<Swift.Dictionary<Swift.Int, Swift.Array<(A.C, Swift.Int)>>>", "A.B<[Int: [(A.C, Int)]]>"},
           {"A.B<Swift.Optional<() -> Swift.Int>>", "A.B<(() -> Int)?>"},
           {"A.B<Swift.Optional<Swift.Array<() -> ()>>>", "A.B<[() -> ()]?>"},
           {"A.B<Swift.Int> → A.C<Swift.Bool>", "A.B<Int> → A.C<Bool>"},
           {R"(A.B<Swift.Int> "C<Swift.Int>")", R"(A.B<Int> "C<Swift.Int>")"},
           {"<a) b>", "<a) b>"},
           {"A.B<Swift.Array<Swift.Int", "A.B<Swift.Array<Swift.Int"},
       })
    EXPECT_EQ(withSugar(qualified), shown);
}

TEST(SwiftName, AnythingElseIsLeftAlone) {
  for (const char* name : {"NSObject", "_Tt", "_TtC99main", "_TtC4main3Dogs", "_TtGC3App3BoxS9__"})
    EXPECT_EQ(readableName(name), name);
  const std::string deep = "_Tt" + std::string(10000, 'C');
  EXPECT_EQ(readableName(deep), deep);
}

TEST(SwiftName, ManglesAsTheRuntimeLooksUp) {
  EXPECT_EQ(mangledClassName("main.Dog"), "_TtC4main3Dog");
  EXPECT_EQ(mangledClassName("Swift._SwiftObject"), "_TtCs12_SwiftObject");
  EXPECT_EQ(mangledClassName("Dog"), std::nullopt);
}

TEST(NearNames, RanksSlipsAndIgnoresTheRest) {
  const std::vector<std::string_view> names{"UIView", "UIViewController", "UIWindow", "_TtC3App5Model", ""};
  EXPECT_EQ(nearNames("UIVeiw", names), std::vector<std::string>{"UIView"});
  EXPECT_EQ(nearNames("uiwindow", names), std::vector<std::string>{"UIWindow"});
  EXPECT_EQ(nearNames("Model", names), std::vector<std::string>{"App.Model"});
  EXPECT_TRUE(nearNames("Z", names).empty());
}

}  // namespace
}  // namespace objc_isa
