#include "host/child.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "host/error.hpp"

namespace tandem {

Outcome run_in_child(const std::function<std::string()>& work, unsigned seconds) {
  std::array<int, 2> pipe_ends{};
  std::fflush(nullptr);
  const pid_t child = ::pipe(pipe_ends.data()) == 0 ? ::fork() : -1;
  if (child < 0) throw failure("cannot start a child process: {}", std::strerror(errno));

  // It fits the pipe's buffer, so the child never waits for a reader.
  struct {
    TandemStatus status;
    TandemError text;
  } report{};
  if (child == 0) {
    std::signal(SIGALRM, SIG_DFL);
    ::alarm(seconds);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    report.status = sdk::guard(
        &report.text, [&] { work().copy(report.text.message, sizeof(report.text.message) - 1); });
    ::_exit(::write(pipe_ends[1], &report, sizeof(report)) > 0 ? 0 : 1);
  }
  ::close(pipe_ends[1]);
  int status = 0;
  ::waitpid(child, &status, 0);
  const bool answered = ::read(pipe_ends[0], &report, sizeof(report)) > 0;
  ::close(pipe_ends[0]);
  if (answered) return {report.status, report.text.message};
  const char* cause = !WIFSIGNALED(status)          ? "it ended the process"
                      : WTERMSIG(status) == SIGALRM ? "it did not answer"
                                                    : ::strsignal(WTERMSIG(status));
  return {TANDEM_FAILED, cause, true};
}

}  // namespace tandem
