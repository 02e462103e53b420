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

void add_failures(const RolloutStats& more, RolloutStats& stats) {
  stats.diverged += more.diverged;
  stats.terminated += more.terminated;
  for (size_t i = 0; i < more.terminations.size(); ++i)
    stats.terminations[i] += more.terminations[i];
  for (size_t i = 0; i < more.divergences.size(); ++i) stats.divergences[i] += more.divergences[i];
}

}  // namespace

Json evaluate(const TrainedPolicy& policy, int envs, const StopFlag& stop) {
  EnvOptions options = policy.settings().evaluation_options(envs);
  options.scores_first_episodes = true;
  require_memory(VectorEnv::bytes(policy.task(), options), "lower --envs");
  VectorEnv environments(policy.task(), options);
  std::vector<bool> survived = run_episode(policy, environments, stop);
  RolloutStats stats = environments.take_stats();
  Metrics driven;
  if (can_drive(policy.task())) {
    const DriveResult drive = test_drive(policy, envs, stop);
    for (int env = 0; env < envs; ++env) survived[env] = survived[env] && !drive.failed[env];
    add_failures(drive.stats, stats);
    for (size_t i = 0; i < stats.variants.size(); ++i) {
      add_failures(drive.stats.variants[i], stats.variants[i]);
    }
    driven = drive.metrics;
  }
  if (stats.diverged > 0)
    warn("environments diverged. " + explain_divergence(policy.task(), stats));
  const auto share_of = [&](TandemRange block) {
    const auto first = survived.begin() + block.first;
    return static_cast<double>(std::count(first, first + block.count, true)) / block.count;
  };
  Json result{{"survived", share_of({0, envs, 0})}};
  add_metrics(stats.metrics(policy.task()), result);
  const Variants& variants = policy.task().variants;
  const std::vector<TandemRange> blocks = variants.blocks(envs);
  for (int i = 0; variants.are_listed() && i < variants.count(); ++i) {
    if (blocks[i].count > 0)
      result["variants/" + variants[i].name + "/survived"] = share_of(blocks[i]);
  }
  add_metrics(driven, result);
  return result;
}

Json describe_and_evaluate(const TrainedPolicy& policy, int envs, const StopFlag& stop) {
  constexpr int kDefaultEnvs = 32;
  const Task& task = policy.task();
  if (envs == 0) envs = kDefaultEnvs * (task.variants.chosen() < 0 ? task.variants.count() : 1);
  Json result{{"task", task.name}, {"sim", task.model.provider().offer->name}};
  if (!policy.iteration().is_null()) result["iteration"] = policy.iteration();
  result["envs"] = envs;
  result.update(evaluate(policy, envs, stop));
  return result;
}

}  // namespace tandem
