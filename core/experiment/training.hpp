// One process's share of a run: from a new folder or a checkpoint, to a checkpoint and an export.
#pragma once

#include <functional>

#include "experiment/metrics_log.hpp"
#include "experiment/session.hpp"
#include "host/stopwatch.hpp"
#include "pipeline/on_policy.hpp"

namespace tandem {

enum class Ending { kFinished, kOutOfTime, kStopped };

class Training {
 public:
  // A new run, in `out` or else under runs/. The folder is made only once all input has passed.
  Training(const Request& request, const std::optional<fs::path>& out, const StopFlag& stop);
  // Continues the run in `folder` from its checkpoint.
  Training(RunFolder folder, std::vector<Layer> flags, const StopFlag& stop);

  // Calls `report` with each iteration's line of metrics. However it ends, the last completed
  // iteration is saved if the disk allows.
  Ending run(const std::function<void(const Json&)>& report);

  const Session& session() const { return session_; }
  const RunFolder& folder() const { return *folder_; }
  const Progress& progress() const { return latest_.progress; }

 private:
  void allocate();
  void begin();
  void open_files();
  Json iterate(double seconds_before, const Stopwatch& watch);
  void remember(const Progress& progress);
  void save();

  const StopFlag& stop_;
  std::optional<RunFolder> folder_;
  Session session_;
  std::optional<OnPolicySchedule> schedule_;
  std::optional<MetricsLog> log_;
  // The last completed iteration, kept in memory so that the next one can be abandoned at once.
  Checkpoint latest_;
  int64_t saved_iteration_ = -1;
};

}  // namespace tandem
