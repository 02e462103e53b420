// metrics.jsonl, and the event file that mirrors it.
#pragma once

#include "env/statistics.hpp"
#include "experiment/run_folder.hpp"
#include "host/json.hpp"

namespace tandem {

class MetricsLog {
 public:
  // Keeps the lines up to `iteration`, which a checkpoint covers, and drops those after it.
  MetricsLog(const RunFolder& folder, int64_t iteration);

  // `line` has "iteration" and "wall_time".
  void append(const Json& line) const;
  void sync() const;

 private:
  std::optional<File> lines_, events_;
};

// Whole numbers, such as counts, become JSON integers.
void add_metrics(const Metrics& metrics, Json& line);

// Seconds since 1970.
double wall_time();

}  // namespace tandem
