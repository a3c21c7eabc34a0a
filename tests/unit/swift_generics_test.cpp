// Generic arguments and requirements in Swift's manglings, as docs/ABI/Mangling.rst has them.
#include <gtest/gtest.h>

#include "decoder/swift/demangle.h"
#include "decoder/swift/swift_name.h"

namespace objc_isa::swift {
namespace {

TEST(SwiftGenerics, ATypeWithADescriptorTakesAsManyArgumentsAsItDeclares) {
  Forest forest;
  const Node* box =
      forest.make(Node::Kind::Class, "Box", {forest.make(Node::Kind::Module, "App"), forest.parameter(0, 0)}, 0x4000);
  const auto bound = [&](const std::string& arguments) {
    return demangleType(forest, "\x01????y" + arguments + "G", [&](SymbolicReference /*reference*/) { return box; });
  };
  ASSERT_NE(bound("Si"), nullptr);
  EXPECT_EQ(bound("Si")->number, 0x4000);
  EXPECT_EQ(bound("SiSS"), nullptr);
  EXPECT_EQ(demangleType(forest, "ySiG"), nullptr);
}

TEST(SwiftGenerics, SubstitutionLeavesAloneWhatItHasNoArgumentFor) {
  Forest forest;
  const Nodes first{forest.parameter(0, 0)};
  const Node* number = demangleType(forest, "Si");
  const Node* list = demangleType(forest, "SayxG");
  const Node* otherMetatype = demangleType(forest, "q_m");
  EXPECT_EQ(forest.substitute(list, first, {number}), demangleType(forest, "SaySiG"));
  EXPECT_EQ(forest.substitute(list, first, {number, number}), list);
  EXPECT_EQ(forest.substitute(otherMetatype, first, {number}), otherMetatype);
  EXPECT_EQ(forest.substitute(nullptr, first, {number}), nullptr);
}

TEST(SwiftGenerics, ARequirementNeedsItsOperands) {
  for (const auto& [whole, lacking] :
       {std::pair{"SHRz", "Rz"}, std::pair{"SiRsz", "Rsz"}, std::pair{"Rlze63_", "Rlze"}}) {
    EXPECT_EQ(demangleSymbol(std::string("$s3App4fastyyx_t") + whole + "lF"), "fast<A>(_:)") << whole;
    EXPECT_EQ(demangleSymbol(std::string("$s3App4fastyyy") + lacking + "lF"), std::nullopt) << lacking;
  }
}

TEST(SwiftGenerics, TheRuntimesNamesAbbreviateTwoModules) {
  EXPECT_EQ(readableName("_TtGC3App3BoxCSo8NSObject_"), "App.Box<__C.NSObject>");
  EXPECT_EQ(readableName("_TtGC3App3BoxVSs5UInt8_"), "App.Box<Swift.UInt8>");
}

}  // namespace
}  // namespace objc_isa::swift
