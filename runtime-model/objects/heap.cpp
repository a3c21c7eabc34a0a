#include "runtime-model/objects/heap.h"

#include <algorithm>

namespace objc_isa {

void Heap::forEachBlock(const std::function<void(size_t, std::span<const HeapBlock>)>& visit) const {
  std::vector<Padded<std::vector<HeapBlock>>> found(mostWorkers());
  sweep().run([&](size_t worker, size_t index) {
    found[worker].clear();
    finder.scan(sweep().pieces()[index], found[worker]);
    visit(worker, found[worker]);
  });
  survey_ = {false, sweep().swept()};
}

std::vector<HeapBlock> Heap::blocksWhere(const std::function<bool(const HeapBlock&)>& keep) const {
  std::vector<std::vector<std::vector<HeapBlock>>> byWorker(mostWorkers());
  forEachBlock([&](size_t worker, std::span<const HeapBlock> blocks) {
    std::vector<HeapBlock> run;
    run.reserve(blocks.size());
    std::ranges::copy_if(blocks, std::back_inserter(run), keep);
    run.shrink_to_fit();
    if (!run.empty()) byWorker[worker].push_back(std::move(run));
  });
  std::vector<std::vector<HeapBlock>> runs = joined(std::move(byWorker));
  std::ranges::sort(runs, {}, [](const std::vector<HeapBlock>& run) { return run.front().address; });
  return joined(std::move(runs));
}

std::vector<Instance> Heap::instancesWhere(const std::function<bool(const HeapClass&)>& wanted) const {
  std::vector<bool> isWanted;
  for (const HeapClass& cls : classes()) isWanted.push_back(wanted(cls));
  if (std::ranges::none_of(isWanted, std::identity())) return {};
  return blocksWhere([&](const HeapBlock& block) { return block.isInstance() && isWanted[block.cls]; });
}

std::vector<std::string> gapsIn(const Process& process, const Survey& survey) {
  const Swept& swept = survey.scanned;
  std::vector<std::string> gaps;
  const SourceInfo& info = process.source().info();
  if (survey.isExact) return gaps;
  if (swept.bytes == 0) {
    gaps.push_back(fmt::format("no heap was found in this target ({}), so nothing was searched", info.description));
  } else if (info.coverage == Coverage::Fragments || info.lacksSomeHeap) {
    gaps.push_back(fmt::format("this target ({}) may lack parts of the heap", info.description));
  }
  if (swept.unreadable != 0) gaps.push_back(fmt::format("{} bytes of memory could not be read", swept.unreadable));
  return gaps;
}

std::vector<std::string> gapsIn(const Heap& heap) {
  const Process& process = heap.runtime.process();
  std::vector<std::string> gaps = heap.survey() ? gapsIn(process, *heap.survey()) : std::vector<std::string>();
  if (const auto& fault = heap.finder.known().fault)
    gaps.push_back("the instances of some classes may be missed: " + process.explain(*fault));
  return gaps;
}

}  // namespace objc_isa
