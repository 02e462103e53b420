#include "experiment/evaluation.hpp"

#include "env/divergence.hpp"
#include "experiment/drive.hpp"
#include "experiment/metrics_log.hpp"
#include "host/error.hpp"
#include "host/machine.hpp"

namespace tandem {
namespace {

// For each environment, whether its first episode reached the time limit.
std::vector<bool> run_episode(const TrainedPolicy& policy, VectorEnv& environments,
                              const StopFlag& stop) {
  const int envs = environments.envs();
  environments.start(stop);
  const ActionCallback act = policy.actor_for(environments);
  std::vector<uint8_t> first_ends(envs);
  std::vector<uint8_t> ends(envs);
  const Transitions record{.end = ends.data()};
  for (int step = 0; step < policy.task().episode_steps; ++step) {
    environments.rollout(1, act, record, stop);
    for (int env = 0; env < envs; ++env) {
      if (first_ends[env] == TANDEM_END_NONE) first_ends[env] = ends[env];
    }
  }
  std::vector<bool> survived(envs);
  for (int env = 0; env < envs; ++env) survived[env] = first_ends[env] == TANDEM_END_TRUNCATED;
  return survived;
}

}  // namespace

Json evaluate(const TrainedPolicy& policy, int envs, const StopFlag& stop) {
  const EnvOptions options = policy.settings().evaluation_options(envs);
  require_memory(VectorEnv::bytes(policy.task(), options), "lower --envs");
  VectorEnv environments(policy.task(), options);
  std::vector<bool> survived = run_episode(policy, environments, stop);
  RolloutStats stats = environments.take_stats();
  Metrics driven;
  if (can_drive(policy.task())) {
    const DriveResult drive = test_drive(policy, envs, stop);
    for (int env = 0; env < envs; ++env) survived[env] = survived[env] && !drive.failed[env];
    stats.diverged += drive.stats.diverged;
    stats.terminated += drive.stats.terminated;
    for (size_t i = 0; i < stats.terminations.size(); ++i) {
      stats.terminations[i] += drive.stats.terminations[i];
    }
    for (size_t i = 0; i < stats.divergences.size(); ++i)
      stats.divergences[i] += drive.stats.divergences[i];
    driven = drive.metrics;
  }
  if (stats.diverged > 0)
    warn("environments diverged. " + explain_divergence(policy.task(), stats));
  const auto survivors = std::count(survived.begin(), survived.end(), true);
  Json result{{"survived", static_cast<double>(survivors) / envs}};
  add_metrics(stats.metrics(policy.task()), result);
  add_metrics(driven, result);
  return result;
}

}  // namespace tandem
