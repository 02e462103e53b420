// One learner's training loop: from a new folder or a checkpoint, to a checkpoint and an export.
// With several learners, each has one and makes the same calls, and rank 0 owns the folder.
#pragma once

#include <functional>

#include "experiment/job.hpp"
#include "experiment/metrics_log.hpp"
#include "experiment/stored_replays.hpp"
#include "host/stopwatch.hpp"
#include "pipeline/pipeline.hpp"

namespace tandem {

enum class Ending { kFinished, kOutOfTime, kStopped };

// Options of one invocation, which the manifest does not record.
struct Controls {
  const StopFlag& stop;
  const StopFlag& skip_replay;
  std::optional<fs::path> trace{};
};

class Training {
 public:
  // The job's rank must be a learner. A new run goes into `out`, or else under runs/. The folder is
  // created only after every rank has validated its input.
  Training(std::unique_ptr<Job> job, const std::optional<fs::path>& out, Controls controls);
  // For a process that trains alone: a new run, or the one that is `resumed`.
  Training(const Request& request, const std::optional<fs::path>& out, Controls controls)
      : Training(std::make_unique<Job>(Cluster::single_process(), request, std::nullopt), out,
                 std::move(controls)) {}
  Training(const fs::path& resumed, std::vector<Layer> flags, Controls controls)
      : Training(std::make_unique<Job>(Cluster::single_process(), Request{{}, std::move(flags)},
                                       resumed),
                 std::nullopt, std::move(controls)) {}

  // Calls `report` on rank 0 with each iteration's metrics. A single process saves its last
  // completed iteration even after a stop or a failure.
  Ending run(const std::function<void(const Json&)>& report);

  const Job& job() const { return *job_; }
  const Session& session() const { return session_; }
  // On rank 0.
  const RunFolder& folder() const { return *folder_; }
  const Progress& progress() const { return progress_; }
  // For the user: what was loaded, and which settings differ from those that it was trained with.
  const sdk::Texts& notes() const { return notes_; }
  const Timings& timings() const { return pipeline_->timings(); }

 private:
  // What to do before the next iteration.
  struct LoopControl {
    bool stop, out_of_time, save;
  };

  void allocate();
  void begin();
  void prefer_complete_replay();
  void note_edits(const Archive& archive);
  // False if the run ended before it wrote its first checkpoint.
  bool restore();
  void attach_folder();
  void open_files();

  Ending train(const std::function<void(const Json&)>& report);
  LoopControl decide(double seconds, double since_save) const;
  Json iterate(double seconds_before, const Stopwatch& watch);
  void snapshot_state(const Progress& progress);
  void write_checkpoint();
  void save();
  void score_checkpoint();
  // Single process only. Saves, then throws unless `problem` was a stop and the save succeeded.
  void save_after_failure(const std::exception& problem);
  std::string resume_hint(TandemStatus failure) const;

  const Controls controls_;
  const std::unique_ptr<Job> job_;
  Session& session_;
  const Roles& roles_;
  std::optional<RunFolder>& folder_;
  // Ranks stop together between iterations, so only a single process abandons an iteration.
  const StopFlag never_ = false;
  const StopFlag& abandon_;
  const std::string learning_settings_;
  sdk::Texts notes_;
  Timeline timeline_;
  std::optional<Pipeline> pipeline_;
  std::optional<StoredReplays> replays_;
  std::optional<MetricsLog> log_;
  Progress progress_;  // of the last completed iteration
  int64_t saved_iteration_ = -1, scored_iteration_ = -1;
};

}  // namespace tandem
