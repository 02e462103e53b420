#include "experiment/trained_policy.hpp"

#include "experiment/exported_policy.hpp"
#include "pipeline/policy_runner.hpp"

namespace tandem {
namespace {

// A stored policy acts on the CPU, so the device that it was trained on need not be here.
Request acting_request(const RunFolder& folder, std::vector<Layer> flags) {
  flags.insert(flags.begin(), {"the default --device", "", nest({"accelerator", "plugin"}, "cpu")});
  Request request{.flags = std::move(flags), .recorded = read_run_manifest(folder.manifest())};
  drop_mirror_settings(request.recorded->values["algorithm"]);
  return request;
}

}  // namespace

std::unique_ptr<TrainedPolicy> TrainedPolicy::open(const fs::path& path, std::vector<Layer> flags,
                                                   const std::string& command) {
  if (is_export(path)) return open_export(path, flags);
  return std::make_unique<StoredPolicy>(path, std::move(flags), command);
}

StoredPolicy::StoredPolicy(const fs::path& run, std::vector<Layer> flags,
                           const std::string& command)
    : folder(RunFolder::open(run)),
      checkpoint(folder.read_checkpoint(command)),
      session(acting_request(folder, std::move(flags))) {
  session.signature.check(checkpoint.archive, Signature::Network::kActor);
  session.learner.start();
  load_weights();
  session.task.model.warn_of_fallback();
}

void StoredPolicy::load_weights() {
  const bool has_same_critic =
      session.signature.mismatch(checkpoint.archive, Signature::Network::kCritic).empty();
  session.learner.load(checkpoint.archive,
                       has_same_critic ? TANDEM_PART_WEIGHTS : TANDEM_PART_POLICY);
}

bool StoredPolicy::refresh() {
  if (!folder.has_newer_checkpoint(checkpoint.progress.iteration)) return false;
  Checkpoint newer = folder.read_checkpoint("tandem play");
  session.signature.check(newer.archive, Signature::Network::kActor);
  checkpoint = std::move(newer);
  load_weights();
  return true;
}

ActionCallback CurrentPolicy::actor_for(const VectorEnv& env) const {
  const std::shared_ptr<TandemPolicy> policy = session.learner.snapshot();
  const auto runner = std::make_shared<PolicyRunner>(session.learner, env, kActorGroup, 0);
  return [=](const ActionRequest& request) {
    runner->act(*policy, request, {false, request.action});
  };
}

}  // namespace tandem
