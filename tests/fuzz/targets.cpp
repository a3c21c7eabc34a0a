// One libFuzzer program for every parser. OBJC_ISA_FUZZ names the target; scripts/fuzz runs them.
#include <fmt/format.h>

#include <deque>
#include <map>

#include "commands/debugger/pipe_server.h"
#include "decoder/objc/declaration.h"
#include "decoder/swift/demangle.h"
#include "decoder/swift/swift_name.h"
#include "patched_folder.h"

namespace objc_isa::fuzz {
namespace {

constexpr std::string_view kGraphCommands =
    "info\nclasses --tree\nverify\nchain $arg1\nobject $arg1\ndispatch $arg1 speak\ndispatch $arg1 missingOne\n"
    "dispatch Son foo --super Son\ndispatch LibLazy work\ndispatch\nclass Person\nclass SlidUntouched\nclass Son "
    "--raw\n"
    "cache Father\ncache Wide\nkind $arg1 Root\nprotocol Worker\nclass Nothing\n"
    "dump Person\ncrash\ndoctor\nchain Son --svg\nobject $arg1 --depth 3\nheap\ninstances Node\nrefs "
    "$arg1\ncycles\npools\nswizzles\nleaks\nthreads\nbt\nregisters\nmethods *e*\nsenders speak\n"
    "object $lr\nobject $arg1->_height\nclass Son --inherited\nprotocol *\n";
constexpr std::string_view kCacheCommands =
    "info\nclasses\nclass Widget\nclass Quiet\nclass Sleeper\ncache Deep11\ndispatch -[Widget fourth]\n"
    "dispatch -[Deep11 missingOne]\ndispatch Quiet shared\nclass Twin\n";

constexpr std::string_view kBinaryCommands =
    "dump\nverify\nsummary\nclasses --tree\ndispatch -[Animal speak]\ninfo\nclass Animal\nchain Cub --svg\ndoctor\n"
    "dispatch -[Cub init]\nkind Cub Animal\nobject Animal\ncache Animal\nprotocol Feeder\nswizzles\ncrash\n"
    "methods *e*\nsenders speak\ndump --sorted\n";
constexpr std::string_view kCacheFileCommands =
    "info\nsummary\nclasses --tree\nverify\ndump Widget\nclass Quiet\nprotocol Worker\ndispatch -[Widget fourth]\n";

// The first byte chooses the folder, and the second the command.
const std::filesystem::path& patchOneOf(std::deque<PatchedFolder>& folders, Bytes input) {
  PatchedFolder& folder = folders[tryLoad<uint8_t>(input).value_or(0) % folders.size()];
  folder.apply(clamp(input, 2));
  return folder.path();
}

uint8_t commandChoice(Bytes input) { return tryLoad<uint8_t>(input, 1).value_or(0); }

std::filesystem::path snapshot(std::string_view name) { return fixture(fmt::format("objc4-{}", name)); }

std::filesystem::path captured(const std::filesystem::path& original) {
  const std::filesystem::path folder = scratchFolder() / "captured";
  std::filesystem::create_directory(folder);
  runCommand({"capture", folder / "process.core", "-t", original / "process.core"}, "");
  return folder;
}

std::deque<PatchedFolder> copiesOf(std::initializer_list<std::filesystem::path> originals, std::string_view prefix,
                                   size_t limit = SIZE_MAX) {
  std::deque<PatchedFolder> folders;
  for (const std::filesystem::path& original : originals) folders.emplace_back(original, prefix, limit);
  return folders;
}

void runtimeWalk(Bytes input) {
  static auto folders = copiesOf(
      {snapshot("951.1-arm64e-macos"), snapshot("680-x86_64-macos"), snapshot("951.1-arm64_32-watchos"),
       snapshot("951.1-arm64e-ios-sharedcache"), fixture("crashes/objc4-951.1-arm64e-macos-crash-freed-freelist")},
      "process.core");
  static const std::string commands = fmt::format("{}summary\nrefs $arg1 --dot\ncapture '{}' --force\n", kGraphCommands,
                                                  (scratchFolder() / "saved.core").string());
  runOneOf(patchOneOf(folders, input) / "process.core", commands, commandChoice(input));
}

// Small cores of each allocator. The first argument is a receiver that was freed or reused.
void mallocZones(Bytes input) {
  const auto recorded = [](std::string_view name) { return fixture(fmt::format("malloc/objc4-951.1-{}", name)); };
  static auto folders = copiesOf({recorded("arm64-macos-malloc-xzone-792-crash-freed-small"),
                                  recorded("arm64-ios-malloc-xzone-792-pgm-crash-freed-guarded"),
                                  recorded("arm64-ios-malloc-nano-374-crash-freed-large"),
                                  recorded("x86_64-macos-malloc-nano-792-crash-reused-by-buffer"),
                                  recorded("x86_64-macos-malloc-magazine-792-quarantine-crash-freed-quarantined")},
                                 "process.core");
  runOneOf(patchOneOf(folders, input) / "process.core",
           "heap\nobject $arg1\ninstances Root\npools\ncrash\ndoctor\nrefs $arg1\ncycles\nleaks\nregisters\n",
           commandChoice(input));
}

// The seeds' script builds this core.
void swiftProcess(Bytes input) {
  static auto folders = copiesOf({fixture("swift-process")}, "process.core");
  constexpr std::string_view kCommands =
      "object $arg1 --depth 3\nheap\ncycles\nrefs $arg1\nleaks\nclasses --tree\ndump\n"
      "class Box\nclass UnusedView\ndispatch $arg1 changed\n";
  runOneOf(patchOneOf(folders, input) / "process.core", kCommands, commandChoice(input));
}

void swiftMangling(Bytes input) {
  swift::demangleSymbol(asText(input));
  swift::manglingLength(input);
  swift::Forest forest;
  const auto resolve = [&](swift::SymbolicReference reference) {
    const swift::Nodes children{forest.make(swift::Node::Kind::Module, "App"), forest.parameter(0, 0)};
    return forest.make(swift::Node::Kind::Struct, "Box", children, static_cast<uint64_t>(reference.offset));
  };
  if (const swift::Node* type = swift::demangleType(forest, asText(input), resolve))
    spell(*type, swift::Spelling::Source);
}

// The load commands and the notes.
void core(Bytes input) {
  static auto folders =
      copiesOf({snapshot("951.1-x86_64-macos"), snapshot("951.1-arm64_32-watchos"),
                snapshot("951.1-arm64e-ios-sharedcache-kernel"), snapshot("951.1-arm64-ios-sharedcache-modified"),
                captured(snapshot("951.1-arm64e-macos"))},
               "process.core", 16384);
  runOneOf(patchOneOf(folders, input) / "process.core", "info\ndispatch $arg1 $arg2\n", commandChoice(input));
}

// As what fills a core's gaps, or as the target itself.
void sharedCache(Bytes input) {
  static auto folders =
      copiesOf({snapshot("951.1-arm64e-ios-sharedcache-modified"), snapshot("951.1-arm64-ios-sharedcache-modified")},
               "dyld_shared_cache");
  const std::filesystem::path& folder = patchOneOf(folders, input);
  if ((tryLoad<uint8_t>(input).value_or(0) & 2) == 0)
    return runOneOf(folder / "process.core", kCacheCommands, commandChoice(input));
  runOneOf(folder / (&folder == &folders.front().path() ? "dyld_shared_cache_arm64e" : "dyld_shared_cache_arm64"),
           kCacheFileCommands, commandChoice(input));
}

// The first byte chooses the command, and the rest is the file.
void machO(Bytes input) {
  const std::filesystem::path path = scratchFolder() / "binary";
  writeFile(path, clamp(input, 1));
  runOneOf(path, kBinaryCommands, tryLoad<uint8_t>(input).value_or(0));
}

// The first byte chooses the command, and the rest is the file.
void minidumpFile(Bytes input) {
  const std::filesystem::path path = scratchFolder() / "crash.dmp";
  writeFile(path, clamp(input, 1));
  runOneOf(path, "crash\ninfo\nobject $arg1\nbt\nheap\nthreads\nsummary\nclasses\n",
           tryLoad<uint8_t>(input).value_or(0));
}

void crashReport(Bytes input) {
  runCommand(input.size() % 2 == 0 ? std::vector<std::string>{"crash"} : std::vector<std::string>{"crash", "--json"},
             asText(input));
}

void typeEncoding(Bytes input) {
  const std::string_view text = asText(input);
  declareVariable(text, "name");
  declareMethod("first:second:", text);
  declareProperty("name", text, PropertyOwner::Instance);
  readableName(text);
  mangledClassName(text);
}

// The input is all that the Python side ever says.
void pipeProtocol(Bytes input) {
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  std::string bytes(asText(input));
  // The messages can name any file, and these words would have it written or searched.
  const auto says = [&](std::string_view word) { return bytes.find(word) != std::string::npos; };
  if (bytes.empty() || says("capture") || says("-o") || says("crash")) return;
  const File from(fmemopen(bytes.data(), bytes.size(), "r"), std::fclose);
  const File to(std::fopen("/dev/null", "w"), std::fclose);
  try {
    PipeChannel channel(from.get(), to.get());
    serveDebugger(channel);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): how the channel refuses nonsense.
  }
}

}  // namespace
}  // namespace objc_isa::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace objc_isa::fuzz;
  static const std::map<std::string_view, void (*)(objc_isa::Bytes)> targets{
      {"runtime", runtimeWalk},
      {"core", core},
      {"shared-cache", sharedCache},
      {"encoding", typeEncoding},
      {"mach-o", machO},
      {"minidump", minidumpFile},
      {"report", crashReport},
      {"pipe", pipeProtocol},
      {"malloc", mallocZones},
      {"swift", swiftProcess},
      {"swift-mangling", swiftMangling},
  };
  static const char* name = std::getenv("OBJC_ISA_FUZZ");  // NOLINT(concurrency-mt-unsafe)
  targets.at(name != nullptr ? name : "")({data, size});
  return 0;
}
