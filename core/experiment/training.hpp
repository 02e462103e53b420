// One process's share of a run: from a new folder or a checkpoint, to a checkpoint and an export.
#pragma once

#include <functional>

#include "experiment/metrics_log.hpp"
#include "experiment/replay_files.hpp"
#include "experiment/session.hpp"
#include "host/stopwatch.hpp"
#include "pipeline/pipeline.hpp"

namespace tandem {

enum class Ending { kFinished, kOutOfTime, kStopped };

// What belongs to the command that trains, rather than to the run.
struct Controls {
  const StopFlag& stop;
  const StopFlag& skip_replay;
  std::optional<fs::path> trace{};
};

class Training {
 public:
  // A new run, in `out` or else under runs/. The folder is made only once all input has passed.
  Training(const Request& request, const std::optional<fs::path>& out, Controls controls);
  // Continues the run in `folder` from its checkpoint.
  Training(RunFolder folder, std::vector<Layer> flags, Controls controls);

  // Calls `report` with each iteration's line of metrics. However it ends, the last completed
  // iteration is saved if the disk allows.
  Ending run(const std::function<void(const Json&)>& report);

  const Session& session() const { return session_; }
  const RunFolder& folder() const { return *folder_; }
  const Progress& progress() const { return latest_.progress; }
  const Effort& effort() const { return pipeline_->effort(); }

 private:
  void allocate();
  void begin();
  void attach_folder();
  void load_replay();
  void open_files();
  Json iterate(double seconds_before, const Stopwatch& watch);
  void remember(const Progress& progress);
  void save();
  std::string way_forward(TandemStatus failure) const;

  const Controls controls_;
  std::optional<RunFolder> folder_;
  Session session_;
  Timeline timeline_;
  std::optional<Pipeline> pipeline_;
  std::optional<ReplayFiles> replay_files_;
  std::optional<MetricsLog> log_;
  // The last completed iteration, kept in memory so that the next one can be abandoned at once.
  Checkpoint latest_;
  int64_t saved_iteration_ = -1;
};

}  // namespace tandem
