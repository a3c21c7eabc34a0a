#include "commands/output/temporary_name.h"

#include <gtest/gtest.h>

#include <csignal>
#include <fstream>

namespace objc_isa {
namespace {

volatile std::sig_atomic_t heardByHost = 0;
extern "C" void hostHandler(int number) { heardByHost = number; }

TEST(TemporaryName, ASignalRemovesTheFileAndStillReachesTheHost) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(number, hostHandler);
    {
      const TemporaryName name(testing::TempDir());
      ASSERT_TRUE(std::ofstream(name.path()));
      ASSERT_EQ(std::raise(number), 0);
      EXPECT_EQ(heardByHost, number);
      EXPECT_FALSE(std::filesystem::exists(name.path()));
    }
    EXPECT_EQ(std::signal(number, before), hostHandler);
  }
}

TEST(TemporaryName, AnIgnoredSignalStaysIgnoredAndHandlersAreGivenBack) {
  const auto hangUp = std::signal(SIGHUP, SIG_IGN);
  const auto interrupt = std::signal(SIGINT, hostHandler);
  {
    const TemporaryName name(testing::TempDir());
    ASSERT_TRUE(std::ofstream(name.path()));
    ASSERT_EQ(std::raise(SIGHUP), 0);
    EXPECT_TRUE(std::filesystem::exists(name.path()));
  }
  EXPECT_EQ(std::signal(SIGHUP, hangUp), SIG_IGN);
  EXPECT_EQ(std::signal(SIGINT, interrupt), hostHandler);
}

}  // namespace
}  // namespace objc_isa
