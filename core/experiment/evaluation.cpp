#include "experiment/evaluation.hpp"

#include "experiment/metrics_log.hpp"
#include "host/machine.hpp"
#include "pipeline/collector.hpp"
#include "tandem/sdk/random.hpp"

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
  // Other commands and starts than any that training saw.
  const EnvOptions options{.envs = envs,
                           .threads = session.settings.threads,
                           .seed = sdk::derive_key(session.settings.seed, "evaluation")};
  require_memory(VectorEnv::bytes(session.task, options), "lower --envs");
  Collector collector(session.task, session.learner, options);
  collector.env().start(stop);
  collector.exploit(*session.learner.snapshot(), session.task.episode_steps, stop);
  Json result = Json::object();
  add_metrics(collector.env().take_tally().metrics(session.task), result);
  return result;
}

}  // namespace tandem
