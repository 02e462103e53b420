#include "pipeline/on_policy.hpp"

#include "host/error.hpp"
#include "host/stopwatch.hpp"

namespace tandem {
namespace {

void report_divergence(const Tally& tally) {
  if (tally.diverged == 0) return;
  constexpr const char* kRemedy =
      "lower task.physics_dt, the gains or the randomisation, or raise task.divergence_limit";
  if (tally.diverged >= tally.steps) {
    throw failure("{} of {} steps diverged, too many to learn from; {}", tally.diverged,
                  tally.diverged + tally.steps, kRemedy);
  }
  warn(fmt::format(
      "environments diverged; they were reset and those steps are not learned from. The metric "
      "\"diverged\" counts them. If it stays high, {}",
      kRemedy));
}

}  // namespace

OnPolicySchedule::OnPolicySchedule(const Task& task, const Device& device, Learner& learner,
                                   const EnvOptions& options)
    : task_(task),
      device_(device),
      learner_(learner),
      collector_(task, learner, options),
      rollout_(task, learner.plan(), device) {}

Metrics OnPolicySchedule::iterate(const StopFlag& stop) {
  const Stopwatch watch;
  collector_.collect(*learner_.snapshot(), rollout_, stop);
  const Tally tally = collector_.env().take_tally();
  report_divergence(tally);
  const double collect_seconds = watch.seconds();

  const Metrics learning = learner_.update(rollout_.upload(), stop);
  device_.synchronize();

  Metrics metrics = tally.metrics(task_);
  metrics.insert(metrics.end(), learning.begin(), learning.end());
  metrics.emplace_back("time/collect", collect_seconds);
  metrics.emplace_back("time/learn", watch.seconds() - collect_seconds);
  return metrics;
}

void OnPolicySchedule::save(Archive& archive) const {
  collector_.save(archive);
  learner_.save(archive);
}

void OnPolicySchedule::restore(const Archive& archive) {
  collector_.restore(archive);
  learner_.load(archive, TANDEM_LOAD_ALL);
}

}  // namespace tandem
