// Running another program, with no shell between.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): macOS lacks it

namespace tandem::sdk {

class Process {
 public:
  // With kInput it gets a process group of its own, so that it outlives Ctrl-C and ends its work.
  enum class Pipe { kNone, kInput, kOutput };

  // The first of `words` is looked up on the PATH.
  explicit Process(std::vector<std::string> words, Pipe pipe = Pipe::kNone) {
    std::vector<char*> argv(words.size() + 1);
    for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
    std::array<int, 2> ends{};  // each has the index of the standard stream that it can replace
    if (::pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category());
    for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
    const int theirs = pipe == Pipe::kInput ? STDIN_FILENO : STDOUT_FILENO;
    pipe_ = ::fdopen(ends[1 - theirs], pipe == Pipe::kInput ? "w" : "r");

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (pipe != Pipe::kNone) posix_spawn_file_actions_adddup2(&actions, ends[theirs], theirs);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    if (pipe == Pipe::kInput) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    if (posix_spawnp(&id_, argv[0], &actions, &attributes, argv.data(), environ) != 0) id_ = 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    ::close(ends[theirs]);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { wait(); }

  bool has_started() const { return id_ != 0; }
  bool write(const void* bytes, size_t size) const {
    return std::fwrite(bytes, size, 1, pipe_) == 1;
  }
  // Without its newline.
  std::string read_line() const {
    std::string line;
    for (int letter = 0; (letter = std::fgetc(pipe_)) != EOF && letter != '\n';) {
      line += static_cast<char>(letter);
    }
    return line;
  }

  // Closes the pipe. Returns whether the program ran and succeeded.
  bool wait() {
    if (pipe_ != nullptr) std::fclose(std::exchange(pipe_, nullptr));
    if (id_ != 0) ::waitpid(std::exchange(id_, 0), &status_, 0);
    return status_ == 0;
  }

 private:
  FILE* pipe_ = nullptr;
  pid_t id_ = 0;
  int status_ = -1;
};

}  // namespace tandem::sdk
