#include "runtime-model/analysis/crash/culprits.h"

#include "runtime-model/analysis/heap/pointing_words.h"

namespace objc_isa::crash {
namespace {

constexpr size_t kHoldersShown = 4;

}  // namespace

void nameCulprits(const Runtime& runtime, Diagnosis& diagnosis) {
  if (diagnosis.cause != Cause::FreedObject || !diagnosis.receiver || runtime.process().source().info().isRemote)
    return;
  const Heap heap(runtime);
  References references(heap);
  Roots roots(references);
  std::vector<std::string> gaps;
  std::vector<HeapLink> links =
      findPointingWords(references, roots, {runtime.abi().strip(*diagnosis.receiver), 1}, gaps);
  std::erase_if(links, [](const HeapLink& link) {
    return link.kind != HeapLink::Kind::Ivar || link.ownership == Ownership::Weak;
  });
  std::ranges::sort(links, {},
                    [](const HeapLink& link) { return std::pair(link.ownership != Ownership::Unretained, link.slot); });
  for (const HeapLink& link : std::span(links).first(std::min(links.size(), kHoldersShown))) {
    std::string_view meaning = "an ivar that still points to it";
    if (link.ownership == Ownership::Unretained) meaning = "an unretained ivar that still points to it";
    if (link.ownership == Ownership::Strong) meaning = "a strong ivar that still points to it, so it was over-released";
    diagnosis.culprits.push_back({link.holder, link.holderLabel, link.name, nameOf(link.ownership)});
    diagnosis.evidence.push_back(
        {"held by", "", fmt::format("{}.{} of {}", link.holderLabel, link.name, link.holder), std::string(meaning)});
  }
  if (!links.empty() && links.front().ownership == Ownership::Unretained) {
    diagnosis.nextStep = fmt::format("make {}.{} weak, or clear it before its object is deallocated",
                                     links.front().holderLabel, links.front().name);
  }
}

}  // namespace objc_isa::crash
