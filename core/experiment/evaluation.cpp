#include "experiment/evaluation.hpp"

#include "experiment/drive.hpp"
#include "experiment/metrics_log.hpp"
#include "host/machine.hpp"
#include "pipeline/collector.hpp"

namespace tandem {
namespace {

// A stored policy acts on the CPU, so the device that it was trained on need not be here.
Request acting_request(const RunFolder& folder, std::vector<Layer> flags) {
  flags.insert(flags.begin(), {"the default --device", "", nest({"accelerator", "plugin"}, "cpu")});
  Request request{.flags = std::move(flags), .recorded = read_manifest(folder.manifest())};
  drop_mirror_settings(request.recorded->values["algorithm"]);
  return request;
}

// For each environment, whether its first episode reached the time limit.
std::vector<bool> run_episode(const Session& session, Collector& collector, const StopFlag& stop) {
  const int envs = collector.env().envs();
  collector.env().start(stop);
  const auto policy = session.learner.snapshot();
  std::vector<uint8_t> first_ends(envs);
  std::vector<uint8_t> ends(envs);
  const Transitions record{.end = ends.data()};
  for (int step = 0; step < session.task.episode_steps; ++step) {
    collector.run_deterministic(*policy, 1, stop, record);
    for (int env = 0; env < envs; ++env) {
      if (first_ends[env] == TANDEM_END_NONE) first_ends[env] = ends[env];
    }
  }
  std::vector<bool> survived(envs);
  for (int env = 0; env < envs; ++env) survived[env] = first_ends[env] == TANDEM_END_TRUNCATED;
  return survived;
}

}  // namespace

StoredPolicy::StoredPolicy(const fs::path& run, std::vector<Layer> flags,
                           const std::string& command)
    : folder(RunFolder::open(run)),
      checkpoint(folder.read_checkpoint(command)),
      session(acting_request(folder, std::move(flags))) {
  using enum Signature::Network;
  session.signature.check(checkpoint.archive, kActor);
  const bool has_same_critic = session.signature.mismatch(checkpoint.archive, kCritic).empty();
  session.learner.start();
  session.learner.load(checkpoint.archive,
                       has_same_critic ? TANDEM_PART_WEIGHTS : TANDEM_PART_POLICY);
  session.task.model.warn_of_fallback();
}

Json evaluate(const Session& session, int envs, const StopFlag& stop) {
  const EnvOptions options = session.evaluation_options(envs);
  require_memory(VectorEnv::bytes(session.task, options), "lower --envs");
  Collector collector(session.task, session.learner, options);
  std::vector<bool> survived = run_episode(session, collector, stop);
  RolloutStats stats = collector.env().take_stats();
  Metrics driven;
  if (can_drive(session.task)) {
    const DriveResult drive = test_drive(session, envs, stop);
    for (int env = 0; env < envs; ++env) survived[env] = survived[env] && !drive.failed[env];
    stats.diverged += drive.stats.diverged;
    stats.terminated += drive.stats.terminated;
    for (size_t i = 0; i < stats.terminations.size(); ++i) {
      stats.terminations[i] += drive.stats.terminations[i];
    }
    driven = drive.metrics;
  }
  const auto survivors = std::count(survived.begin(), survived.end(), true);
  Json result{{"survived", static_cast<double>(survivors) / envs}};
  add_metrics(stats.metrics(session.task), result);
  add_metrics(driven, result);
  return result;
}

}  // namespace tandem
