#include "runtime-model/process/memory/mapped_file.h"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <future>

#include "runtime-model/process/sources/binary.h"
#include "runtime-model/process/sources/formats.h"

namespace objc_isa {
namespace {

std::filesystem::path fileOfLetters() {
  const auto path = std::filesystem::temp_directory_path() / fmt::format("objc-isa-mapped-{}", ::getpid());
  std::ofstream(path) << std::string(size_t{1} << 20, 'x');
  return path;
}

TEST(MappedFile, CuttingItKillsNoThreadAndIsReported) {
  const std::filesystem::path path = fileOfLetters();
  {
    const auto file = MappedFile::open(path);
    ASSERT_TRUE(file);
    EXPECT_TRUE(checkFilesUnchanged());
    std::filesystem::resize_file(path, 1);
    std::filesystem::remove(path);
    const auto count = [&] { return std::ranges::count(file->bytes(), 'x'); };
    EXPECT_LE(std::async(std::launch::async, count).get(), 1);
    EXPECT_FALSE(checkFilesUnchanged());
  }
  EXPECT_TRUE(checkFilesUnchanged());
}

TEST(MappedFileDeathTest, AnyOtherBusErrorIsStillFatal) {
  const std::filesystem::path path = fileOfLetters();
  const auto file = MappedFile::open(path);
  std::filesystem::remove(path);
  EXPECT_DEATH(static_cast<void>(std::raise(SIGBUS)), "");
}

// As LLDB has, before it loads the plugin. Only a new process has yet to map a file.
void raiseUnderAnEarlierHandler() {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int /*signal*/, siginfo_t* info, void* /*context*/) { std::_Exit(info->si_signo); };
  ::sigaction(SIGBUS, &action, nullptr);
  const std::filesystem::path path = fileOfLetters();
  const auto file = MappedFile::open(path);
  std::filesystem::remove(path);
  static_cast<void>(std::raise(SIGBUS));
}

TEST(MappedFileDeathTest, AnEarlierHandlerStillGetsItsBusErrors) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(raiseUnderAnEarlierHandler(), testing::ExitedWithCode(SIGBUS), "");
}

TEST(MappedFile, RunningOutOfDescriptorsIsAnError) {
  const std::filesystem::path path = fileOfLetters();
  // UBSan needs a descriptor the first time that it checks a type.
  ASSERT_TRUE(MappedFile::open(path));
  ASSERT_FALSE(MappedFile::open(path / "none"));
  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &none);
  const auto file = MappedFile::open(path);
  ::setrlimit(RLIMIT_NOFILE, &usual);
  std::filesystem::remove(path);
  EXPECT_FALSE(file);
}

// An arm64 Mach-O file of that type, with a UUID and one segment: a page at 0x4000.
std::filesystem::path machOFile(uint32_t type, uint32_t uuid) {
  const std::filesystem::path path = fileOfLetters();
  std::vector<uint8_t> head;
  append(head, std::to_array<uint32_t>({0xfeedfacf, 0x100000c, 0, type, 2, 96, 0, 0, 0x1b, 24, uuid, 0, 0, 0}));
  append(head, std::to_array<uint32_t>({0x19, 72, 0x45545f5f, 0x5458, 0, 0, 0x4000, 0, 4096, 0, 4096, 0, 4096, 0}));
  std::fstream(path, std::ios::in | std::ios::out) << asText(head) << std::string(16, 0);
  return path;
}

TEST(MappedFile, ACoreThatWasCutForAMomentGivesNoZerosAndIsReported) {
  const std::filesystem::path path = machOFile(4, 1);
  const auto size = std::filesystem::file_size(path);
  const auto modified = std::filesystem::last_write_time(path);
  const auto core = openCore(path);
  ASSERT_TRUE(core);
  std::filesystem::resize_file(path, 4096);
  EXPECT_FALSE((*core)->chunkAt(Address(0x4000), 8).contains(Address(0x4000)));
  std::filesystem::resize_file(path, size);
  std::filesystem::last_write_time(path, modified);
  EXPECT_FALSE(checkFilesUnchanged());
  std::filesystem::remove(path);
}

// Each is opened once to tell what it is, and again to be read.
TEST(MappedFile, OneThatIsReplacedBetweenTwoOpeningsIsRefused) {
  const std::filesystem::path path = machOFile(6, 1);
  const auto binary = openSlice(path, "");
  ASSERT_TRUE(binary && openAlone(*binary));
  std::filesystem::remove(path);
  machOFile(6, 2);
  EXPECT_FALSE(openAlone(*binary));
  EXPECT_FALSE(openCore(path));
  EXPECT_NE(openSharedCacheFile(path, {}).failure().message.find("not a shared cache"), std::string::npos);
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace objc_isa
