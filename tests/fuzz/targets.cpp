// One libFuzzer program for every parser. OBJC_ISA_FUZZ names the target; scripts/fuzz runs them.
#include <deque>
#include <map>

#include "commands/debugger/pipe_server.h"
#include "decoder/objc/declaration.h"
#include "decoder/objc/swift_name.h"
#include "patched_folder.h"

namespace objc_isa::fuzz {
namespace {

constexpr std::string_view kGraphCommands =
    "info\nclasses --tree\nverify\nchain $arg1\nobject $arg1\ndispatch $arg1 speak\ndispatch $arg1 missingOne\n"
    "dispatch Son foo --super Son\ndispatch LibLazy work\ndispatch\nclass Person\nclass SlidUntouched\nclass Son "
    "--raw\n"
    "cache Father\ncache Wide\nkind $arg1 Root\nprotocol Worker\nclass Nothing\n"
    "dump Person\ncrash\ndoctor\nchain Son --svg\nobject $arg1 --depth 3\nheap\ninstances Node\nrefs "
    "$arg1\ncycles\npools\nswizzles\n";
constexpr std::string_view kCacheCommands =
    "info\nclasses\nclass Widget\nclass Quiet\nclass Sleeper\ncache Deep11\ndispatch -[Widget fourth]\n"
    "dispatch -[Deep11 missingOne]\ndispatch Quiet shared\nclass Twin\n";

// The first byte chooses the fixture, and the second the command.
void runPatched(std::deque<PatchedFolder>& folders, std::string_view commands, Bytes input) {
  PatchedFolder& folder = folders[tryLoad<uint8_t>(input).value_or(0) % folders.size()];
  folder.apply(clamp(input, 2));
  runOneOf(folder.path() / "process.core", commands, tryLoad<uint8_t>(input, 1).value_or(0));
}

std::deque<PatchedFolder> copiesOf(std::initializer_list<std::string_view> names, std::string_view prefix,
                                   size_t limit = SIZE_MAX) {
  std::deque<PatchedFolder> folders;
  for (const std::string_view name : names) folders.emplace_back(fmt::format("objc4-{}", name), prefix, limit);
  return folders;
}

void runtimeWalk(Bytes input) {
  static auto folders =
      copiesOf({"951.1-arm64e-macos", "680-x86_64-macos", "951.1-arm64_32-watchos", "951.1-arm64e-ios-sharedcache"},
               "process.core");
  runPatched(folders, kGraphCommands, input);
}

// The load commands and the notes.
void core(Bytes input) {
  static auto folders = copiesOf({"951.1-x86_64-macos", "951.1-arm64_32-watchos", "951.1-arm64e-ios-sharedcache-kernel",
                                  "951.1-arm64-ios-sharedcache-modified"},
                                 "process.core", 4096);
  runPatched(folders, "info\ndispatch $arg1 $arg2\n", input);
}

void sharedCache(Bytes input) {
  static auto folders =
      copiesOf({"951.1-arm64e-ios-sharedcache-modified", "951.1-arm64-ios-sharedcache-modified"}, "dyld_shared_cache");
  runPatched(folders, kCacheCommands, input);
}

// The first byte chooses the command, and the rest is the file.
void machO(Bytes input) {
  const std::filesystem::path path = scratchFolder() / "binary";
  writeFile(path, clamp(input, 1));
  runOneOf(path, "dump\nverify\nsummary\nclasses --tree\ndispatch -[Dog speak]\n", tryLoad<uint8_t>(input).value_or(0));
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
      {"runtime", runtimeWalk}, {"core", core},          {"shared-cache", sharedCache}, {"encoding", typeEncoding},
      {"mach-o", machO},        {"report", crashReport}, {"pipe", pipeProtocol},
  };
  static const char* name = std::getenv("OBJC_ISA_FUZZ");  // NOLINT(concurrency-mt-unsafe)
  targets.at(name != nullptr ? name : "")({data, size});
  return 0;
}
