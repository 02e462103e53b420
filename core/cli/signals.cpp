#include "cli/signals.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace tandem::cli {
namespace {

StopFlag stop = false;
StopFlag again = false;
std::atomic<int> received = 0;

void on_signal(int number) {
  received = number;
  if (stop.exchange(true)) again = true;
}

// Polls with a timer rather than a thread, because the device probe forks later.
void stop_when_parent_exits(pid_t process) {
  static std::atomic<pid_t> parent;
  parent = process;
  std::signal(SIGALRM, [](int /*number*/) {
    if (::getppid() != parent && !stop) on_signal(SIGHUP);
  });
  const itimerval twice_a_second{{0, 500'000}, {0, 500'000}};
  ::setitimer(ITIMER_REAL, &twice_a_second, nullptr);
}

}  // namespace

const StopFlag& stop_on_signals() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  // mpirun forwards SIGUSR1 as it is, but follows the other signals with a kill.
  std::signal(SIGUSR1, on_signal);
  // Under nohup, SIGHUP stays ignored.
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (const char* parent = std::getenv("TANDEM_PARENT")) {
    stop_when_parent_exits(static_cast<pid_t>(std::strtol(parent, nullptr, 10)));
  }
  return stop;
}

const StopFlag& signalled_again() { return again; }

int status_after_signal() { return received == 0 ? 0 : 128 + received; }

}  // namespace tandem::cli
