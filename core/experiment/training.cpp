#include "experiment/training.hpp"

#include "experiment/export.hpp"
#include "host/error.hpp"
#include "host/machine.hpp"

namespace tandem {
namespace {

void require_room(const Session& session) {
  const TandemPlan& plan = session.learner.plan();
  const TandemDeviceInfo& device = session.device.info();
  const double rollout = Rollout::bytes(session.task, plan);
  const auto learner = static_cast<double>(plan.device_bytes);
  const std::string remedy = fmt::format(
      "lower envs ({}), algorithm.steps ({}) or the network sizes", plan.envs, plan.steps);
  const bool shared = device.shares_host_memory != 0;
  require_memory(
      VectorEnv::bytes(session.task, session.env_options()) + rollout + (shared ? learner : 0),
      remedy);
  if (const auto free = static_cast<double>(device.free_bytes);
      !shared && rollout + learner > free) {
    throw bad_input("this needs about {} of memory on {}, and {} is free; {}",
                    memory_in_words(rollout + learner), device.description, memory_in_words(free),
                    remedy);
  }
}

}  // namespace

Training::Training(const Request& request, const std::optional<fs::path>& out, const StopFlag& stop)
    : stop_(stop), session_(request) {
  allocate();
  begin();
  const std::string name = session_.task.name + "_" + session_.learner.provider().offer->name;
  folder_.emplace(out ? RunFolder::create(*out) : RunFolder::create_under("runs", name));
  open_files();
}

Training::Training(RunFolder folder, std::vector<Layer> flags, const StopFlag& stop)
    : stop_(stop), folder_(std::move(folder)), session_({folder_->manifest(), std::move(flags)}) {
  allocate();
  folder_->lock();
  std::error_code absent;
  const bool has_trained = fs::file_size(folder_->metrics(), absent) > 0 && !absent;
  if (folder_->has_checkpoint() || has_trained) {
    latest_ = folder_->read_checkpoint("tandem train --resume");
    saved_iteration_ = progress().iteration;
    session_.check_inputs(latest_.archive);
    schedule_->restore(latest_.archive);
  } else {
    begin();  // It ended before its first checkpoint was whole.
  }
  if (session_.settings.iterations < progress().iteration) {
    throw bad_input(
        "{} has done {} iterations already; --iterations counts from the start of the run",
        folder_->path().string(), progress().iteration);
  }
  folder_->set_aside_after(progress().iteration);
  open_files();
}

void Training::allocate() {
  if (session_.learner.plan().schedule != TANDEM_SCHEDULE_ON_POLICY) {
    throw bad_input("the algorithm \"{}\" needs a schedule that this release of Tandem lacks",
                    session_.learner.provider().offer->name);
  }
  require_room(session_);
  session_.learner.start();
  schedule_.emplace(session_.task, session_.device, session_.learner, session_.env_options());
}

void Training::begin() {
  if (const std::string& source = session_.settings.init_from; !source.empty()) {
    session_.load_weights(
        RunFolder::open(source).read_checkpoint("tandem train --init-from").archive);
  }
  schedule_->start(stop_);
  remember({});
}

void Training::open_files() {
  write_atomically(folder_->manifest(), pretty(session_.manifest()));
  log_.emplace(*folder_, progress().iteration);
  save();
}

Json Training::iterate(double seconds_before, const Stopwatch& watch) {
  const Metrics metrics = schedule_->iterate(stop_);
  const int64_t steps = int64_t{session_.learner.plan().envs} * session_.learner.plan().steps;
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
  schedule_->save(completed.archive);
  latest_ = std::move(completed);
}

void Training::save() {
  if (saved_iteration_ == progress().iteration) return;
  log_->sync();
  folder_->write_checkpoint(latest_, session_.settings.checkpoints_kept);
  saved_iteration_ = progress().iteration;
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
    save();
  } catch (const std::exception& problem) {
    const auto* ours = dynamic_cast<const Error*>(&problem);
    const TandemStatus status = ours != nullptr ? ours->status() : TANDEM_FAILED;
    TandemError unsaved{};
    const bool saved = sdk::guard(&unsaved, [&] { save(); }) == TANDEM_OK;
    if (status != TANDEM_STOPPED || !saved) {
      const bool stopped = status == TANDEM_STOPPED;
      throw Error(
          stopped ? TANDEM_FAILED : status,
          fmt::format("{}\nIteration {} is saved. To go on from it:\n  tandem train --resume {}",
                      stopped ? unsaved.message : problem.what(), saved_iteration_,
                      shell_word(folder_->path())));
    }
    ending = Ending::kStopped;
    session_.learner.load(latest_.archive, TANDEM_LOAD_ALL);
  }
  export_policy(session_, folder_->export_folder());
  return ending;
}

}  // namespace tandem
