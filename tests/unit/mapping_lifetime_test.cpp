// What a mapped file holds while it is open, what it gives back, and whose bus errors it takes.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <csignal>
#include <future>

#include "made_files.h"

namespace objc_isa::made {
namespace {

TEST(MappedFiles, CuttingOneLeavesTheOthersBytes) {
  const Folder folder;
  for (const size_t cut : {0, 1}) {
    const std::array files{*MappedFile::open(folder.write("first", Blob(1 << 16, 'x'))),
                           *MappedFile::open(folder.write("second", Blob(1 << 16, 'x')))};
    fs::resize_file(files.at(cut).path(), 1);
    EXPECT_EQ(files.at(cut).bytes().back(), 0);
    EXPECT_EQ(files.at(1 - cut).bytes().back(), 'x');
    EXPECT_FALSE(checkFilesUnchanged());
    EXPECT_TRUE(std::async(std::launch::async, checkFilesUnchanged).get());
  }
}

int firstFreeDescriptor() {
  const int descriptor = ::open(".", O_RDONLY | O_CLOEXEC);
  ::close(descriptor);
  return descriptor;
}

TEST(MappedFiles, OnlyOneThatIsCopiedFromHoldsADescriptorAndNothingOutlivesIt) {
  const Folder folder;
  const fs::path path = folder.write("file", Blob(16, 'x'));
  const int unused = firstFreeDescriptor();
  for (const auto access : {MappedFile::Access::Mapping, MappedFile::Access::MappingAndCopy}) {
    std::optional file = *MappedFile::open(path, access);
    EXPECT_EQ(firstFreeDescriptor() == unused, access == MappedFile::Access::Mapping);
    void* const start = file->scratch(file->bytes()).data();
    file.reset();
    EXPECT_NE(::msync(start, 16, MS_ASYNC), 0);
    EXPECT_EQ(firstFreeDescriptor(), unused);
  }
}

extern "C" void exitWithSeven(int /*signal*/) { std::_Exit(7); }

// Only a new process has yet to map a file.
void raiseBusErrorAfter(void (*handler)(int)) {
  static_cast<void>(std::signal(SIGBUS, handler));
  static_cast<void>(MappedFile::open(Folder().write("file", {1})));
  static_cast<void>(std::raise(SIGBUS));
  std::_Exit(0);
}

TEST(MappedFilesDeathTest, ABusErrorOfTheHostsMeetsWhatTheHostHadArranged) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(raiseBusErrorAfter(SIG_DFL), testing::KilledBySignal(SIGBUS), "");
  EXPECT_EXIT(raiseBusErrorAfter(SIG_IGN), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(raiseBusErrorAfter(exitWithSeven), testing::ExitedWithCode(7), "");
}

TEST(MappedFiles, APipeIsRefusedBeforeOpeningItCanBlock) {
  const Folder folder;
  ASSERT_EQ(::mkfifo("pipe", 0600), 0);
  EXPECT_EQ(MappedFile::open("pipe").failure().message, "cannot open pipe: it is not a regular file");
}

TEST(MappedFiles, OneThatIsClosedMayChange) {
  const Folder folder;
  static_cast<void>(MappedFile::open(folder.write("file", Blob(16))));
  folder.write("file", Blob(32));
  EXPECT_TRUE(checkFilesUnchanged());
}

}  // namespace
}  // namespace objc_isa::made
