#include "runtime-model/analysis/heap/referrers.h"

#include <algorithm>
#include <unordered_set>

#include "runtime-model/analysis/dispatch/method_search.h"
#include "runtime-model/analysis/heap/pointing_words.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/tables/block_imps.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {
namespace {

// A freed object's extent is known only to malloc, and a free run may be far longer than it was.
Range extentOf(const Runtime& runtime, const Identity& object) {
  const Address start = runtime.abi().strip(object.word);
  if (const Allocation block = blockAt(runtime, start, Marks::Ignored); block.state == Allocation::State::InUse)
    return {start, block.range.start == start ? block.range.size : 1};
  return {start, object.kind == ObjectKind::Instance ? std::max(object.cls->ro().instanceSize, 1U) : 1};
}

class PathSearch {
public:
  PathSearch(References& references, Roots& roots, Address object, const ReferrerQuery& query, Referrers& found)
      : references_(references), roots_(roots), object_(object), query_(query), found_(found) {}

  // Each step builds a graph of the whole heap, so those that the list of words rules out are skipped.
  void run() {
    const bool isHeld = std::ranges::any_of(found_.links, [&](const HeapLink& link) {
      return link.holder && keepsAlive(link.ownership, query_.following);
    });
    for (const auto kind :
         {HeapLink::Kind::Global, HeapLink::Kind::ThreadLocal, HeapLink::Kind::Imp, HeapLink::Kind::Pool})
      takeDirect(kind);
    if (isHeld) {
      const ObjectGraph graph(references_, query_.following);
      addCycle(graph);
      search(graph, RootRank::Lasting);
      search(graph, RootRank::Transient);
    }
    takeDirect(HeapLink::Kind::Stack);
    takeDirect(HeapLink::Kind::Register);
    if (found_.path.empty()) searchAnyWord();
  }

private:
  void takeDirect(HeapLink::Kind kind) {
    const auto link = std::ranges::find_if(found_.links, [&](const HeapLink& each) {
      return each.kind == kind && each.ownership != Ownership::Weak && each.offset == 0;
    });
    if (!found_.path.empty() || link == found_.links.end()) return;
    found_.path = {*link};
    found_.pathLength = 1;
  }

  void addCycle(const ObjectGraph& graph) {
    const auto node = graph.nodeAt(object_);
    if (!node) return;
    const auto cycles = findCycles(graph.edges(), graph.progress(), [&](NodeId each) { return each == *node; });
    if (!cycles.empty()) found_.cycle = nameCycle(graph, cycles.front(), query_.limit);
  }

  void search(const ObjectGraph& graph, RootRank rank) {
    const auto goal = graph.nodeAt(object_);
    if (!found_.path.empty() || !goal) return;
    std::vector<uint8_t> isHeld(graph.blocks().size());
    roots_.mark(graph, rank, isHeld);
    const std::vector<NodeId> nodes = shortestPath(graph.edges(), nodesWhere(isHeld, true), *goal, graph.progress());
    if (nodes.empty()) return;
    found_.pathLength = nodes.size();
    found_.path.push_back(roots_.linkTo(graph, rank, nodes.front()));
    for (size_t index = 1; index < std::min<uint64_t>(nodes.size(), query_.limit); ++index) {
      if (index % 1024 == 0) graph.progress()(index);
      found_.path.push_back(graph.link(nodes[index - 1], nodes[index]));
    }
  }

  // A path that can only start in memory of unknown bounds is tried again, with guesses at those bounds.
  void searchAnyWord() {
    std::vector<HeapBlock> buffers;
    {
      const ObjectGraph graph(references_, Following::AnyWord);
      for (const RootRank rank : {RootRank::Lasting, RootRank::Transient, RootRank::Untyped}) search(graph, rank);
      found_.isPathStrong = found_.path.empty();
      if (found_.path.empty() || found_.path.front().kind != HeapLink::Kind::Heap) return;
      buffers = roots_.guessBuffers(graph);
    }
    const ObjectGraph graph(references_, Following::AnyWord, std::move(buffers));
    std::vector<HeapLink> fromUntyped = std::exchange(found_.path, {});
    search(graph, RootRank::Lasting);
    search(graph, RootRank::Transient);
    if (found_.path.empty()) found_.path = std::move(fromUntyped);
  }

  References& references_;
  Roots& roots_;
  Address object_;
  const ReferrerQuery& query_;
  Referrers& found_;
};

// Only the method lists can say, since a trampoline is in no image.
std::map<Address, std::string> methodsWithBlockImps(const Runtime& runtime) {
  std::map<Address, std::string> names;
  std::unordered_set<Address> imps;
  for (const BlockImp& each : allBlockImps(runtime)) imps.insert(each.imp);
  const auto search = [&](const Result<Class>& cls) {
    for (const auto& [method, list] : cls ? methodsOf(*cls).rows : std::vector<ListedMethod>()) {
      if (imps.contains(method.imp)) names.emplace(method.imp, methodName(runtime, {cls->ref(), 0, method, list}));
    }
  };
  const std::vector<ListedClass>& classes = runtime.classes().inUse().classes;
  for (uint64_t done = 0; const ListedClass& listed : classes) {
    runtime.process().progress("Reading methods", done++, classes.size());
    const Result<Class> cls = listed.read(runtime);
    search(cls);
    search(cls ? Class::read(runtime, cls->isa()) : cls);
  }
  return names;
}

void nameImps(const Runtime& runtime, Referrers& found) {
  std::optional<std::map<Address, std::string>> names;
  for (std::vector<HeapLink>* links : {&found.links, &found.path}) {
    for (HeapLink& link : *links) {
      if (link.imp) link.method = (names ? *names : names.emplace(methodsWithBlockImps(runtime)))[link.imp];
    }
  }
}

void notePath(Referrers& found) {
  if (found.path.empty()) return;
  switch (found.path.front().kind) {
  case HeapLink::Kind::Global:
    found.limits.emplace_back("a global's ownership is not recorded: one that is not weak is taken to be strong");
    break;
  case HeapLink::Kind::Stack:
  case HeapLink::Kind::Register:
    found.notes.emplace_back("a word on a stack or in a register may be left over from code that is done");
    break;
  case HeapLink::Kind::Heap:
    found.notes.emplace_back("the path starts in memory that is in no known block, and may be free");
    break;
  default: break;
  }
}

}  // namespace

Referrers findReferrers(const Heap& heap, const Identity& object, const ReferrerQuery& query) {
  References references(heap);
  Roots roots(references);
  const Range extent = extentOf(heap.runtime, object);
  Referrers found;
  found.label = labelOf(object);
  found.links = findPointingWords(references, roots, extent, found.notes);
  if (query.wantsPath) PathSearch(references, roots, extent.start, query, found).run();
  nameImps(heap.runtime, found);

  found.limits = references.gaps();
  if (heap.map().cachedGlobals)
    found.limits.emplace_back("on a device, the list leaves out the shared cache's globals");
  notePath(found);
  return found;
}

}  // namespace objc_isa
