// Console output. A failure to print never ends a run.
#pragma once

#include <cstdio>
#include <functional>
#include <string>

#include "host/json.hpp"
#include "host/stopwatch.hpp"

namespace tandem::cli {

// Adds a newline, and replaces control characters, which names from user files may contain.
void print_line(const std::string& text, FILE* stream = stdout);

// As JSON, or as a line for each field.
void print_result(const Json& result, bool as_json);

// Runs a command, and prints any error. Returns the exit status.
int report_errors(const std::function<int()>& command);

// Refuses, before any work is done, a file that `flag` names and that could not be written.
void check_output_file(const char* flag, const std::filesystem::path& file, const char* extension);

// As in "4:05" or "1:02:03".
std::string format_duration(double seconds);

// One line that rewrites itself on a terminal; elsewhere a plain line every few seconds.
class ProgressLine {
 public:
  // `max_seconds` is 0 if there is no limit. A `launched` run (mpirun, srun) gets plain lines,
  // since the launcher may redirect its terminal to a file.
  ProgressLine(FILE* stream, int64_t iterations, double max_seconds, bool launched);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  // Leaves the last state on the screen.
  ~ProgressLine();

  void show(const Json& metrics);

  int64_t diverged() const { return diverged_; }

 private:
  FILE* stream_;
  bool is_terminal_;
  int64_t iterations_;
  double max_seconds_;
  Stopwatch running_, since_shown_;
  int64_t done_ = 0, diverged_ = 0;
  std::string episode_length_ = "-";  // of the last iteration in which one ended
  std::string pending_;
};

}  // namespace tandem::cli
