#include "experiment/training.hpp"

#include "experiment/best_checkpoint.hpp"
#include "experiment/changes.hpp"
#include "experiment/export.hpp"
#include "experiment/learner_states.hpp"
#include "experiment/report.hpp"
#include "experiment/run_files.hpp"
#include "experiment/warm_start.hpp"
#include "host/error.hpp"
#include "host/machine.hpp"

namespace tandem {
namespace {

constexpr const char* kRuns = "runs";
constexpr const char* kSettings = "task/settings";

void require_run_memory(const Session& session, const FeedLayout& layout) {
  const EnvOptions all{.envs = layout.plan.envs,
                       .threads = std::max(session.pipeline.collector_threads, 1)};
  const std::string remedy = layout.memory_remedy();
  // Each slot carries a copy of the environments' state.
  require_memory(layout.slots * VectorEnv::bytes(session.task, all) + layout.host_bytes, remedy);
  const TandemDeviceInfo& device = session.device.info();
  if (const auto free = static_cast<double>(device.free_bytes); layout.device_bytes > free) {
    throw bad_input("this needs about {} of memory on {}, and {} is free; {}",
                    format_bytes(layout.device_bytes), device.description, format_bytes(free),
                    remedy);
  }
}

// Environment steps per iteration, for one learner.
int64_t steps_per_iteration(const TandemPlan& plan) {
  return int64_t{plan.envs} * plan.steps * plan.cycles;
}

}  // namespace

Training::Training(std::unique_ptr<Job> job, const std::optional<fs::path>& out, Controls controls)
    : controls_(std::move(controls)),
      job_(std::move(job)),
      session_(job_->session()),
      roles_(job_->roles()),
      folder_(job_->folder()),
      abandon_(roles_.all.ranks() == 1 ? controls_.stop : never_),
      learning_settings_(one_line(learning_settings(session_.manifest()))) {
  // Other ranks may be waiting for this one, so a failure must not unwind.
  job_->cluster().guard([&] {
    if (controls_.trace && roles_.is_root()) {
      Timeline::check(*controls_.trace, out.value_or(kRuns));
    }
    check_best_settings(session_);
    allocate();
    roles_.all.barrier();
    if (!job_->resumes() || !restore()) begin();
    if (roles_.is_root() && !folder_) {
      const std::string name = session_.task.name + "_" + session_.learner.provider().offer->name;
      folder_.emplace(out ? RunFolder::create(*out) : RunFolder::create_under(kRuns, name));
    }
    attach_folder();
    if (folder_) open_files();
    save();
  });
}

void Training::allocate() {
  const FeedLayout layout = session_.feed_layout();
  require_run_memory(session_, layout);
  try {
    session_.learner.start(roles_.learning, session_.settings.cluster.device_sums);
    pipeline_.emplace(session_.task, session_.device, session_.learner, layout, session_.pipeline,
                      job_->make_source(), roles_.learning, job_->seed(), timeline_);
  } catch (const Error& problem) {
    if (problem.status() != TANDEM_OUT_OF_MEMORY) throw;
    throw Error(problem.status(),
                fmt::format("{}\nTo need less memory, {}", problem.what(), layout.memory_remedy()));
  }
}

void Training::prefer_complete_replay() {
  Replay* replay = pipeline_->replay();
  if (replay == nullptr) return;
  const StoredReplays stored(roles_, &*folder_, *replay,
                             steps_per_iteration(session_.learner.plan()));
  const auto newest = folder_->prefer_checkpoint(
      [&](int64_t iteration) { return iteration > 0 && stored.is_complete(iteration); });
  if (!newest) return;
  warn(
      fmt::format("the replay of {} is not whole, so the run goes on from an earlier checkpoint, "
                  "exactly as it would have",
                  newest->string()));
}

void Training::note_edits(const Archive& archive) {
  if (!archive.tensors.contains(kSettings)) return;
  for (const Change& change :
       find_changes(Json::parse(archive.at(kSettings).bytes), Json::parse(learning_settings_))) {
    if (change.field.starts_with("algorithm.initial_")) {
      warn(fmt::format("{}: {} has no effect on a resumed run; start a new one",
                       folder_->manifest().string(), change.field));
    } else {
      notes_.push_back("Changed since the checkpoint, and now in effect: " + change.text());
    }
  }
}

void Training::begin() {
  const std::string& source = session_.settings.init_from;
  if (!source.empty() && roles_.is_root()) notes_ = warm_start(session_, source);
  if (roles_.learners > 1) {
    Archive first;
    session_.learner.save(first, TANDEM_PART_ALL);
    session_.learner.load(unpack(roles_.learning.broadcast(pack(first))), TANDEM_PART_ALL);
  }
  pipeline_->start(abandon_);
  snapshot_state({});
}

bool Training::restore() {
  std::optional<Checkpoint> all;
  if (folder_) {
    folder_->lock();
    std::error_code absent;
    const bool has_trained = fs::file_size(folder_->metrics(), absent) > 0 && !absent;
    if (folder_->has_checkpoint() || has_trained) {
      prefer_complete_replay();
      all = folder_->read_checkpoint("tandem train --resume");
    }
  }
  if (!roles_.learning.any(all.has_value())) return false;
  if (all) {
    session_.signature.check(all->archive, Signature::Network::kCritic);
    note_edits(all->archive);
    if (session_.settings.iterations < all->progress.iteration) {
      throw bad_input(
          "{} has done {} iterations already; --iterations counts from the start of the run",
          folder_->path().string(), all->progress.iteration);
    }
    warn_of_changed_roles(roles_, all->archive);
  }
  const Checkpoint own = scatter_states(roles_, std::move(all).value_or(Checkpoint{}));
  saved_iteration_ = own.progress.iteration;
  pipeline_->restore(own.archive, saved_iteration_);
  snapshot_state(own.progress);
  return true;
}

void Training::attach_folder() {
  // Opened only now, since the trace may go into the run folder.
  if (controls_.trace && folder_) timeline_.write_to(*controls_.trace);
  if (Replay* replay = pipeline_->replay()) {
    replays_.emplace(roles_, folder_ ? &*folder_ : nullptr, *replay,
                     steps_per_iteration(session_.learner.plan()));
    replays_->load(progress().iteration, abandon_);
  }
}

void Training::open_files() {
  folder_->mark_superseded_after(progress().iteration);
  write_atomically(folder_->manifest(), pretty(job_->manifest()));
  store_run_files(session_.config, folder_->path());
  if (const Teacher* teacher = job_->teacher()) teacher->store(folder_->path());
  log_.emplace(*folder_, progress().iteration);
}

Json Training::iterate(double seconds_before, const Stopwatch& watch) {
  const Metrics metrics = pipeline_->iterate(abandon_);
  const int64_t steps = steps_per_iteration(session_.learner.plan()) * roles_.learners;
  const Progress next{progress().iteration + 1, progress().env_steps + steps,
                      seconds_before + watch.seconds()};
  Json line{{"iteration", next.iteration},
            {"env_steps", next.env_steps},
            {"seconds", next.seconds},
            {"wall_time", wall_time()},
            {"steps_per_s", static_cast<double>(steps) / (next.seconds - progress().seconds)}};
  add_metrics(metrics, line);
  if (log_) log_->append(line);
  snapshot_state(next);
  return line;
}

void Training::snapshot_state(const Progress& progress) {
  timeline_.time(Side::kLearner, "copy state", progress.iteration * session_.learner.plan().cycles,
                 [&] { pipeline_->snapshot(/*may_abandon=*/roles_.all.ranks() == 1); });
  progress_ = progress;
}

void Training::write_checkpoint() {
  Checkpoint checkpoint{progress_, {}};
  session_.signature.record(checkpoint.archive);
  checkpoint.archive.put_text(kSettings, learning_settings_);
  pipeline_->save(checkpoint.archive);
  gather_states(roles_, session_.learner, checkpoint.archive);
  if (!folder_) return;
  log_->sync();
  folder_->write_checkpoint(checkpoint, session_.settings.checkpoints_kept);
}

void Training::save() {
  const int64_t iteration = progress().iteration;
  timeline_.time(Side::kLearner, "checkpoint", iteration * session_.learner.plan().cycles, [&] {
    if (saved_iteration_ != iteration) {
      write_checkpoint();
      saved_iteration_ = iteration;
    }
    if (Watchdog* watchdog = job_->cluster().watchdog(); watchdog != nullptr && folder_) {
      watchdog->set_failure_hint(resume_hint(TANDEM_FAILED));
    }
    if (replays_ && session_.settings.saves_replay)
      replays_->save(iteration, controls_.skip_replay);
  });
}

void Training::score_checkpoint() {
  const int64_t iteration = progress().iteration;
  if (!folder_ || !session_.settings.best || iteration == 0 || iteration == scored_iteration_)
    return;
  keep_if_best(session_, *folder_, iteration, abandon_);
  scored_iteration_ = iteration;
}

std::string Training::resume_hint(TandemStatus failure) const {
  const std::string folder = shell_quote(folder_->path());
  std::string advice =
      fmt::format("Iteration {} is saved. To go on from it:\n  tandem train --resume {}",
                  saved_iteration_, folder);
  if (failure != TANDEM_OUT_OF_MEMORY) return advice;
  return fmt::format("{}\nTo need less memory, {}. A new run keeps the weights with --init-from {}",
                     advice, session_.feed_layout().memory_remedy(), folder);
}

// Rank 0 decides for all.
Training::LoopControl Training::decide(double seconds, double since_save) const {
  const RunSettings& settings = session_.settings;
  const Watchdog* watchdog = job_->cluster().watchdog();
  const LoopControl own{.stop = watchdog != nullptr && watchdog->stop_requested(),
                        .out_of_time = settings.max_seconds > 0 && seconds >= settings.max_seconds,
                        .save = since_save >= settings.checkpoint_seconds};
  const std::string flags =
      roles_.learning.broadcast({static_cast<char>(own.stop), static_cast<char>(own.out_of_time),
                                 static_cast<char>(own.save)});
  return {flags[0] != 0, flags[1] != 0, flags[2] != 0};
}

Ending Training::train(const std::function<void(const Json&)>& report) {
  const double seconds_before = progress().seconds;
  const Stopwatch watch;
  Stopwatch since_save;
  const int64_t interval = session_.settings.checkpoint_iterations;
  while (progress().iteration < session_.settings.iterations) {
    const LoopControl control = decide(watch.seconds(), since_save.seconds());
    if (control.stop) return Ending::kStopped;
    if (control.out_of_time) return Ending::kOutOfTime;
    if (control.save) {
      save();
      if (interval == 0) score_checkpoint();
      since_save = {};
    }
    const Json line = iterate(seconds_before, watch);
    if (roles_.is_root()) report(line);
    if (const int64_t done = progress().iteration; interval > 0 && done % interval == 0) {
      save();
      if (folder_) folder_->keep_checkpoint(done, RunFolder::kept_name(done));
      score_checkpoint();
      since_save = {};
    }
  }
  return Ending::kFinished;
}

void Training::save_after_failure(const std::exception& problem) {
  pipeline_->halt();
  const auto* ours = dynamic_cast<const Error*>(&problem);
  const TandemStatus status = ours != nullptr ? ours->status() : TANDEM_FAILED;
  TandemError unsaved{};
  const bool saved = sdk::guard(&unsaved, [&] { save(); }) == TANDEM_OK;
  if (status != TANDEM_STOPPED || !saved) {
    const bool stopped = status == TANDEM_STOPPED;
    throw Error(
        stopped ? TANDEM_FAILED : status,
        fmt::format("{}\n{}", stopped ? unsaved.message : problem.what(), resume_hint(status)));
  }
  pipeline_->roll_back_learner();
}

Ending Training::run(const std::function<void(const Json&)>& report) {
  Ending ending = Ending::kStopped;
  try {
    job_->cluster().guard([&] {
      ending = train(report);
      if (roles_.all.ranks() == 1) pipeline_->halt();
      save();
      if (roles_.all.ranks() > 1) pipeline_->drain();
      if (ending != Ending::kStopped) score_checkpoint();
    });
  } catch (const std::exception& problem) {
    save_after_failure(problem);
    ending = Ending::kStopped;
  }
  pipeline_->halt();
  if (!folder_) return ending;
  export_policy(session_, *folder_, progress().iteration, folder_->export_folder());
  write_report(*folder_, CurrentPolicy(session_));
  return ending;
}

}  // namespace tandem
