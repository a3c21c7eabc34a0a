#include "commands/output/temporary_name.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>

namespace objc_isa {
namespace {

// Signals belong to the whole process, so this state must too.
constexpr std::array kEndingSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
std::array<struct sigaction, NSIG> hostActions;
std::atomic<const char*> doomedPath;
std::mutex temporaryTurn;

// The signal then goes to whatever the host had in place, which in LLDB is a handler of its own.
extern "C" void removeAndPassOn(int number) {
  const int saved = errno;
  if (const char* path = doomedPath) ::unlink(path);
  ::sigaction(number, &hostActions[number], nullptr);
  ::kill(::getpid(), number);
  errno = saved;
}

}  // namespace

TemporaryName::TemporaryName(const std::filesystem::path& folder)
    : turn_(temporaryTurn),
      path_(folder /
            fmt::format(".objc-isa-{}-{:x}", ::getpid(), std::chrono::system_clock::now().time_since_epoch().count())) {
  doomedPath = path();
  struct sigaction ours{};
  ours.sa_handler = removeAndPassOn;
  ours.sa_flags = SA_RESTART;
  for (const int number : kEndingSignals) {
    ::sigaction(number, nullptr, &hostActions[number]);
    if (hostActions[number].sa_handler != SIG_IGN) ::sigaction(number, &ours, nullptr);
  }
}

TemporaryName::~TemporaryName() {
  ::unlink(path());
  for (const int number : kEndingSignals) {
    struct sigaction now{};
    ::sigaction(number, nullptr, &now);
    if (now.sa_handler == removeAndPassOn) ::sigaction(number, &hostActions[number], nullptr);
  }
  doomedPath = nullptr;
}

}  // namespace objc_isa
