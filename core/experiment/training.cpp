#include "experiment/training.hpp"

#include "experiment/export.hpp"
#include "experiment/report.hpp"
#include "host/error.hpp"
#include "host/machine.hpp"

namespace tandem {
namespace {

void require_room(const Session& session, const FeedLayout& layout) {
  const std::string remedy = layout.memory_remedy();
  // Each slot carries a copy of the environments' state.
  require_memory(
      layout.slots * VectorEnv::bytes(session.task, session.env_options()) + layout.host_bytes,
      remedy);
  const TandemDeviceInfo& device = session.device.info();
  if (const auto free = static_cast<double>(device.free_bytes); layout.device_bytes > free) {
    throw bad_input("this needs about {} of memory on {}, and {} is free; {}",
                    memory_in_words(layout.device_bytes), device.description, memory_in_words(free),
                    remedy);
  }
}

// A time limit belongs to the command that gave it.
std::vector<Layer> without_old_time_limit(std::vector<Layer> flags) {
  flags.insert(flags.begin(), {"--resume", "", nest({"max_seconds"}, 0)});
  return flags;
}

int64_t steps_per_iteration(const TandemPlan& plan) {
  return int64_t{plan.envs} * plan.steps * plan.cycles;
}

}  // namespace

Training::Training(const Request& request, const std::optional<fs::path>& out, Controls controls)
    : controls_(std::move(controls)), session_(request) {
  allocate();
  begin();
  const std::string name = session_.task.name + "_" + session_.learner.provider().offer->name;
  folder_.emplace(out ? RunFolder::create(*out) : RunFolder::create_under("runs", name));
  attach_folder();
  open_files();
}

Training::Training(RunFolder folder, std::vector<Layer> flags, Controls controls)
    : controls_(std::move(controls)),
      folder_(std::move(folder)),
      session_({folder_->manifest(), without_old_time_limit(std::move(flags))}) {
  allocate();
  folder_->lock();
  std::error_code absent;
  const bool has_trained = fs::file_size(folder_->metrics(), absent) > 0 && !absent;
  if (folder_->has_checkpoint() || has_trained) {
    latest_ = folder_->read_checkpoint("tandem train --resume");
    saved_iteration_ = progress().iteration;
    session_.check_inputs(latest_.archive);
    pipeline_->restore(latest_.archive, progress().iteration);
  } else {
    begin();  // It ended before its first checkpoint was whole.
  }
  if (session_.settings.iterations < progress().iteration) {
    throw bad_input(
        "{} has done {} iterations already; --iterations counts from the start of the run",
        folder_->path().string(), progress().iteration);
  }
  attach_folder();
  load_replay();
  folder_->set_aside_after(progress().iteration);
  open_files();
}

void Training::allocate() {
  const FeedLayout layout = session_.feed_layout();
  require_room(session_, layout);
  try {
    session_.learner.start();
    pipeline_.emplace(session_.task, session_.device, session_.learner, layout, session_.pipeline,
                      session_.env_options(), timeline_);
  } catch (const Error& problem) {
    if (problem.status() != TANDEM_OUT_OF_MEMORY) throw;
    throw Error(problem.status(),
                fmt::format("{}\nTo need less memory, {}", problem.what(), layout.memory_remedy()));
  }
}

void Training::begin() {
  if (const std::string& source = session_.settings.init_from; !source.empty()) {
    session_.load_weights(
        RunFolder::open(source).read_checkpoint("tandem train --init-from").archive);
  }
  pipeline_->start(controls_.stop);
  remember({});
}

void Training::attach_folder() {
  // Not sooner, since the trace may go into the folder.
  if (controls_.trace) timeline_.write_to(*controls_.trace);
  if (Replay* replay = pipeline_->replay()) {
    replay_files_.emplace(*folder_, *replay, steps_per_iteration(session_.learner.plan()));
  }
}

void Training::load_replay() {
  if (!replay_files_) return;
  if (const int64_t missing = replay_files_->load(progress().iteration, controls_.stop)) {
    warn(fmt::format(
        "{} lacks {} rows of replay; training goes on without them, so it will differ from an "
        "unbroken run",
        folder_->replay_folder().string(), missing));
  }
  replay_files_->set_aside_after(progress().iteration);
}

void Training::open_files() {
  write_atomically(folder_->manifest(), pretty(session_.manifest()));
  log_.emplace(*folder_, progress().iteration);
  save();
}

Json Training::iterate(double seconds_before, const Stopwatch& watch) {
  const Metrics metrics = pipeline_->iterate(controls_.stop);
  const int64_t steps = steps_per_iteration(session_.learner.plan());
  const Progress next{progress().iteration + 1, progress().env_steps + steps,
                      seconds_before + watch.seconds()};
  Json line{{"iteration", next.iteration},
            {"env_steps", next.env_steps},
            {"seconds", next.seconds},
            {"wall_time", wall_time()},
            {"steps_per_s", static_cast<double>(steps) / (next.seconds - progress().seconds)}};
  add_metrics(metrics, line);
  log_->append(line);
  remember(next);
  return line;
}

void Training::remember(const Progress& progress) {
  Checkpoint completed{progress, {}};
  session_.record_inputs(completed.archive);
  timeline_.time(Side::kLearner, "copy state", progress.iteration * session_.learner.plan().cycles,
                 [&] { pipeline_->save(completed.archive); });
  latest_ = std::move(completed);
}

void Training::save() {
  const int64_t iteration = progress().iteration;
  timeline_.time(Side::kLearner, "checkpoint", iteration * session_.learner.plan().cycles, [&] {
    if (saved_iteration_ != iteration) {
      log_->sync();
      folder_->write_checkpoint(latest_, session_.settings.checkpoints_kept);
      saved_iteration_ = iteration;
    }
    if (replay_files_ && session_.settings.saves_replay) {
      replay_files_->save(iteration, controls_.skip_replay);
    }
  });
}

std::string Training::way_forward(TandemStatus failure) const {
  const std::string folder = shell_word(folder_->path());
  std::string advice =
      fmt::format("Iteration {} is saved. To go on from it:\n  tandem train --resume {}",
                  saved_iteration_, folder);
  if (failure != TANDEM_OUT_OF_MEMORY) return advice;
  return fmt::format("{}\nTo need less memory, {}. A new run keeps the weights with --init-from {}",
                     advice, session_.feed_layout().memory_remedy(), folder);
}

Ending Training::run(const std::function<void(const Json&)>& report) {
  const RunSettings& settings = session_.settings;
  const double seconds_before = progress().seconds;
  const Stopwatch watch;
  Stopwatch since_save;
  Ending ending = Ending::kFinished;
  try {
    while (progress().iteration < settings.iterations) {
      if (settings.max_seconds > 0 && watch.seconds() >= settings.max_seconds) {
        ending = Ending::kOutOfTime;
        break;
      }
      report(iterate(seconds_before, watch));
      if (since_save.seconds() >= settings.checkpoint_seconds) {
        save();
        since_save = {};
      }
    }
    pipeline_->halt();
    save();
  } catch (const std::exception& problem) {
    pipeline_->halt();
    const auto* ours = dynamic_cast<const Error*>(&problem);
    const TandemStatus status = ours != nullptr ? ours->status() : TANDEM_FAILED;
    TandemError unsaved{};
    const bool saved = sdk::guard(&unsaved, [&] { save(); }) == TANDEM_OK;
    if (status != TANDEM_STOPPED || !saved) {
      const bool stopped = status == TANDEM_STOPPED;
      throw Error(
          stopped ? TANDEM_FAILED : status,
          fmt::format("{}\n{}", stopped ? unsaved.message : problem.what(), way_forward(status)));
    }
    ending = Ending::kStopped;
    session_.learner.load(latest_.archive, TANDEM_PART_ALL);
  }
  export_policy(session_, folder_->export_folder());
  write_report(*folder_);
  return ending;
}

}  // namespace tandem
