// Timing each side's work and, on request, writing it in the Trace Event format that Perfetto
// opens.
#pragma once

#include <filesystem>
#include <fstream>
#include <mutex>

#include "host/stopwatch.hpp"

namespace tandem {

enum class Side { kCollector = 1, kLearner = 2 };

class Timeline {
 public:
  ~Timeline();

  // Throws if `path` is not writable; writes nothing. The `run` folder may not exist yet.
  static void check(const std::filesystem::path& path, const std::filesystem::path& run);
  // Call it before any other thread uses the timeline.
  void write_to(const std::filesystem::path& path);

  // Returns the seconds that `work` took. Any thread.
  template <class Work>
  double time(Side side, const char* name, int64_t cycle, Work work) {
    const double start = clock_.seconds();
    work();
    const double seconds = clock_.seconds() - start;
    if (!path_.empty()) record(side, name, cycle, start, seconds);
    return seconds;
  }

 private:
  void record(Side side, const char* name, int64_t cycle, double start, double seconds);

  Stopwatch clock_;
  std::filesystem::path path_;
  std::mutex mutex_;
  std::ofstream file_;
};

}  // namespace tandem
