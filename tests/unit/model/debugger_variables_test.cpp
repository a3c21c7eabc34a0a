// What libobjc exports for debuggers outranks the table of releases, unless it makes no sense: objc-gdb.h.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

using DebuggerVariables = std::map<std::string, Word>;

struct Announcing : Process {
  Announcing(Cpu kind, DebuggerVariables changes, DebuggerVariables usual = {}) : Process(kind) {
    changes.merge(usual);
    for (const auto& [name, value] : changes) libobjc.exports["_objc_" + name] = libobjc.data.add({value});
  }
};

DebuggerVariables isaVariables(Word classMask, Word magicMask, Word magic) {
  return {{"debug_isa_class_mask", classMask}, {"debug_isa_magic_mask", magicMask}, {"debug_isa_magic_value", magic}};
}

TEST(LibobjcVariables, TheIsaMasksCountOnlyIfTheyDescribeAPackedIsa) {
  const std::vector<std::pair<DebuggerVariables, std::string>> rows{
      {isaVariables(0xffffffff8, 1, 1), "0xffffffff8 standing:read"},
      {isaVariables(0, 1, 1), "0x7ffffffffff8 standing:assumed"},
      {isaVariables(0xffffffff8, 7, 0), "0x7ffffffffff8 standing:assumed"},
      {{{"debug_isa_class_mask", 0xffffffff8}}, "0x7ffffffffff8 standing:assumed"},
  };
  for (const auto& [variables, finding] : rows)
    Announcing(Cpu::Arm64e, variables).expect("info", "evidence~subject:isa value:packed, class mask " + finding);

  Announcing simulator(Cpu::Intel, isaVariables(0x7ffffffffff8, 1, 1));
  simulator.libobjc.platform = 7;
  simulator.expect("info", "evidence~subject:isa value:raw pointers standing:assumed");
}

TEST(LibobjcVariables, TheSignatureTakesTheBitsThatTheClassGivesUp) {
  Announcing(Cpu::Arm64e, isaVariables(0xffffffff8, 1, 1))
      .expect("decode 0x100000100048001", "fields~name:shiftcls bits:3-35 ; fields~name:signature bits:36-54 ");
}

TEST(LibobjcVariables, TheShiftsOfATaggedPointerMustLeaveAPayload) {
  const std::string prefix = "debug_taggedpointer_";
  const DebuggerVariables usual{{prefix + "mask", Word{1} << 63},
                                {prefix + "slot_mask", 7},
                                {prefix + "slot_shift", 0},
                                {prefix + "payload_lshift", 1},
                                {prefix + "payload_rshift", 4}};
  const std::vector<std::tuple<std::string, Word, std::string>> rows{
      {"slot_shift", 0, "read"},
      {"slot_shift", 64, "assumed"},
      {"payload_rshift", 64, "assumed"},
      {"payload_lshift", 5, "assumed"},
  };
  for (const auto& [name, value, standing] : rows) {
    Announcing(Cpu::Arm64e, {{prefix + name, value}}, usual)
        .expect("info", "evidence~subject:tagged pointers value:split, obfuscated standing:" + standing);
  }
}

TEST(LibobjcVariables, TheClassAbiVersionSaysWhetherThereIsAnExtension) {
  Announcing(Cpu::Intel, {{"class_abi_version", 0}}).expect("info", "evidence~value:in one piece");
  Announcing(Cpu::Intel, {{"class_abi_version", 1}}).expect("info", "evidence~value:with class_rw_ext_t");
}

TEST(LibobjcVariables, ADataMaskOfZeroIsIgnored) {
  for (const auto& [mask, standing] : {std::pair<Word, std::string>{0x7ffffffffff8, "read"}, {0, "assumed"}}) {
    Announcing(Cpu::Arm64e, {{"debug_class_rw_data_mask", mask}})
        .expect("info", "evidence~value:data mask 0x7ffffffffff8 standing:" + standing);
  }
}

TEST(LibobjcVariables, AnUnexpectedDataMaskMovesTheSignature) {
  for (const Cpu cpu : {Cpu::Arm64e, Cpu::Intel}) {
    Announcing process(cpu, {{"debug_class_rw_data_mask", 0x7ffffffff8}});
    const Class cls = process.addClass("Son", &process.root, State::Compiled);
    process.setBits(cls.ro + 24, Word{1} << 44);
    process.expect("class " + hex(cls.address), cpu == Cpu::Arm64e ? "name=Son" : "name=null");
  }
}

TEST(LibobjcVariables, TheFormatOfConstantCachesMattersOnlyWhereTheyAreUsed) {
  const std::vector<std::tuple<uint32_t, Word, std::string>> rows{
      {2, 4, "evidence~subject:constant caches value:format 4 standing:read"},
      {2, 0, "evidence~subject:constant caches value:format 3 standing:assumed"},
      {1, 4, "evidence!~constant caches"},
  };
  for (const auto& [platform, version, fields] : rows) {
    Announcing process(Cpu::Arm64e, {{"opt_preopt_caches_version", version}});
    process.libobjc.platform = platform;
    process.expect("info", fields);
  }
}

TEST(LibobjcVariables, APoolPageIsComparedWithWhatLibobjcSaysOfIt) {
  const std::vector<std::tuple<std::string, Word, std::string>> rows{
      {"next_offset", 16, "confirmed"},
      {"next_offset", 24, "contradicted"},
      {"ptr_mask", 0xffffffffffff, "confirmed"},
      {"ptr_mask", 0xffffffffff, "contradicted"},
  };
  for (const auto& [name, value, standing] : rows) {
    Announcing(Cpu::Intel, {{"debug_autoreleasepoolpage_" + name, value}})
        .expect("doctor", "evidence~subject:pool pages value: standing:" + standing);
  }
}

TEST(LibobjcVariables, ATaggedPointerHasNoClassWithoutTheirTable) {
  Announcing(Cpu::Intel, {{"debug_taggedpointer_obfuscator", 0}})
      .expect("object 0x2a27", "kind=tagged; class=null; reason~cannot be found without libobjc's data");
}

}  // namespace
}  // namespace fake
