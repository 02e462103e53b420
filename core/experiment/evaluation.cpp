#include "experiment/evaluation.hpp"

#include "experiment/metrics_log.hpp"
#include "host/machine.hpp"
#include "pipeline/collector.hpp"

namespace tandem {
namespace {

// A stored policy acts on the CPU, so the device that it was trained on need not be here.
std::vector<Layer> on_cpu_unless_told(std::vector<Layer> flags) {
  flags.insert(flags.begin(), {"the default --device", "", nest({"accelerator", "plugin"}, "cpu")});
  return flags;
}

}  // namespace

StoredPolicy::StoredPolicy(const fs::path& run, std::vector<Layer> flags,
                           const std::string& command)
    : folder(RunFolder::open(run)),
      checkpoint(folder.read_checkpoint(command)),
      session({folder.manifest(), on_cpu_unless_told(std::move(flags))}) {
  session.learner.start();
  session.load_weights(checkpoint.archive);
}

Json evaluate(const Session& session, int envs, const StopFlag& stop) {
  const EnvOptions options = session.evaluation_options(envs);
  require_memory(VectorEnv::bytes(session.task, options), "lower --envs");
  Collector collector(session.task, session.learner, options);
  collector.env().start(stop);
  const auto policy = session.learner.snapshot();
  std::vector<uint8_t> first_ends(envs);
  std::vector<uint8_t> ends(envs);
  Transitions record{};
  record.end = ends.data();
  for (int step = 0; step < session.task.episode_steps; ++step) {
    collector.exploit(*policy, 1, stop, &record);
    for (int env = 0; env < envs; ++env) {
      if (first_ends[env] == TANDEM_END_NONE) first_ends[env] = ends[env];
    }
  }
  const auto survivors = std::count(first_ends.begin(), first_ends.end(), TANDEM_END_TRUNCATED);
  Json result{{"survived", static_cast<double>(survivors) / envs}};
  add_metrics(collector.env().take_tally().metrics(session.task), result);
  return result;
}

}  // namespace tandem
