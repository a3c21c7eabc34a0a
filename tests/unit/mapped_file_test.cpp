#include "runtime-model/process/memory/mapped_file.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <future>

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

}  // namespace
}  // namespace objc_isa
