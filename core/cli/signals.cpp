#include "cli/signals.hpp"

#include <csignal>

namespace tandem::cli {
namespace {

StopFlag stop = false;
StopFlag again = false;
std::atomic<int> received = 0;

void on_signal(int number) {
  received = number;
  if (stop.exchange(true)) again = true;
}

}  // namespace

const StopFlag& stop_on_signals() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  // mpirun passes this one on, where it follows the others with a kill.
  std::signal(SIGUSR1, on_signal);
  // Under nohup, a hang-up is meant to pass unnoticed.
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return stop;
}

const StopFlag& signalled_again() { return again; }

int status_after_signal() { return received == 0 ? 0 : 128 + received; }

}  // namespace tandem::cli
