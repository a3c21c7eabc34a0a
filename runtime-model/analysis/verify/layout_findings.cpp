#include "runtime-model/analysis/verify/layout_findings.h"

#include <algorithm>

#include "decoder/objc/releases.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/replaced_imps.h"

namespace objc_isa {
namespace {

std::string describe(const IsaLayout& isa) {
  if (isa.form == IsaLayout::Form::Raw) return "raw pointers";
  if (isa.form == IsaLayout::Form::Indexed) return "indexed";
  return fmt::format("packed, class mask {:#x}", isa.classMask);
}

std::string describe(const TagLayout& tags) {
  if (tags.basic.mask == 0) return "none";
  const std::string_view highScheme = tags.permuted ? "split" : "MSB";
  return fmt::format("{}{}", tags.basic.mask == 1 ? "LSB" : highScheme, tags.obfuscated ? ", obfuscated" : "");
}

std::string describeCount(const IsaLayout& isa) {
  if (isa.count == IsaLayout::Count::Unsettled) return "extra_rc or one more";
  return isa.count == IsaLayout::Count::FromOne ? "extra_rc" : "extra_rc + 1";
}

std::string describeImps(const Abi& abi) {
  if (abi.cache.impXorClass) return "XORed with the class";
  return abi.signsPointers ? "signed" : "plain";
}

std::vector<std::string> findLacks(const Runtime& runtime) {
  const Process& process = runtime.process();
  std::vector<std::string> lacks;
  if (runtime.libobjc().header() == nullptr)
    lacks.emplace_back("libobjc's header, and with it the version and the debugger variables");
  if (process.source().info().coverage == Coverage::Fragments)
    lacks.emplace_back("the heap and the runtime's own data, in whole or in part");
  if (process.source().info().coverage == Coverage::ModifiedPages) {
    lacks.emplace_back("the pages that the debugger saw as unmodified, which are taken from the images' files");
  }
  for (const ListedClass& listed : runtime.classes().local().classes) {
    const auto cls = Class::read(runtime, listed.address);
    if (cls || process.isDamage(cls.failure())) continue;
    lacks.push_back("some classes: " + process.explain(cls.failure()));
    break;
  }
  if (runtime.abi().classes.hasSmallMethods && !runtime.replacedImps().unavailableBecause().empty()) {
    lacks.push_back("the record of swizzled small methods: " + runtime.replacedImps().unavailableBecause());
  }
  return lacks;
}

}  // namespace

Finding findingFrom(std::string_view subject, std::string value, Tally tally, std::string_view what) {
  const Standing failed = tally.isContradicted() ? Standing::Contradicted : Standing::Assumed;
  return {subject, std::move(value), tally.holds() ? Standing::Confirmed : failed,
          fmt::format("{} of {} {}", tally.passed, tally.tried, what)};
}

Evidence gatherEvidence(const Runtime& runtime, const Detection& detection) {
  const Abi& abi = runtime.abi();
  const SelfTest test = SelfTest::run(runtime.process(), abi);
  Evidence evidence{{}, runtime.process().missingFiles(), findLacks(runtime)};
  const auto add = [&](std::string_view subject, std::string value, Standing standing, std::string_view basis) {
    evidence.findings.push_back({subject, std::move(value), standing, std::string(basis)});
  };
  const auto detected = [&](std::string_view subject, std::string value, Detection::Basis basis,
                            std::string_view option, std::string_view header) {
    if (basis == Detection::Basis::User) return add(subject, std::move(value), Standing::Given, option);
    if (basis == Detection::Basis::Header) return add(subject, std::move(value), Standing::Read, header);
    add(subject, std::move(value), Standing::Assumed, "it fits the target's classes and caches best");
  };
  const std::string release = "objc4-" + std::min(abi.version, newestVersion()).text();
  const auto fromTable = [&](std::string_view subject, std::string value) {
    add(subject, std::move(value), Standing::Assumed, "as in " + release);
  };
  const auto fromVariable = [&](std::string_view subject, std::string value, std::string_view part) {
    if (std::ranges::count(detection.fromVariables, part) == 0) return fromTable(subject, std::move(value));
    add(subject, std::move(value), Standing::Read, "libobjc's debugger variables");
  };
  const auto tested = [&](std::string_view subject, std::string value, Tally tally, std::string_view what) {
    if (!tally.holds() && !tally.isContradicted()) return fromTable(subject, std::move(value));
    evidence.findings.push_back(findingFrom(subject, std::move(value), tally, what));
  };

  detected("variant", std::string(nameOf(abi.variant)), detection.variantBasis, "--variant", "libobjc's Mach-O header");
  detected("layouts", "of " + release, detection.versionBasis, "--objc4", "libobjc's LC_SOURCE_VERSION");
  fromVariable("isa", describe(abi.isa), "isa masks");
  if (abi.isa.form != IsaLayout::Form::Raw) fromTable("retain count", describeCount(abi.isa));
  fromVariable("tagged pointers", describe(abi.tags), "tagged pointer fields");
  fromVariable("class bits", fmt::format("data mask {:#x}", abi.classes.dataMask), "class data mask");
  tested("class_rw_t", abi.classes.hasRwExt ? "with class_rw_ext_t" : "in one piece", test.names,
         "classes lead to a name");
  tested("cache count", fmt::format("occupied at +{}", abi.cache.occupiedOffset), test.occupied,
         "caches match their buckets");
  tested("cache hash",
         fmt::format("{}, probing {}", abi.cache.shiftXorHash ? "sel ^ sel >> 7" : "sel",
                     abi.cache.probesDownward ? "down" : "up"),
         test.tellHashesApart == 0 && test.placed.holds() ? Tally{} : test.placed,
         "caches have each entry in its place");
  tested("cached IMPs", describeImps(abi), test.imps, "caches point into images");
  fromTable("cache growth",
            fmt::format("from {} slots, past {}/8 full", abi.cache.initialCapacity, abi.cache.fillEighths));
  if (abi.cache.constantVersion != 0)
    fromVariable("constant caches", fmt::format("format {}", abi.cache.constantVersion), "constant cache format");
  return evidence;
}

}  // namespace objc_isa
