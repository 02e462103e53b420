#include "off_policy/mlp_learner.hpp"

#include "cpu/fused_passes.hpp"
#include "off_policy/fused_critics.hpp"

namespace tandem::algos {

void MlpLearner::set_networks(const PresetSettings& settings, NetworkPtr actor, NetworkPtr critics,
                              Needs needs) {
  needs.widest_actor_layer = actor->sizes().widest;
  needs.actor_outputs = actor->sizes().outputs;
  needs.parameters = static_cast<double>(actor->parameter_count() + critics->parameter_count());
  needs.activations = actor->sizes().activations + critics->sizes().activations;
  needs.equivariant = wants_equivariance_ =
      read_equivariant(settings, settings_.symmetry(), *actor, *critics);
  complete_plan(needs);
  actor_network_ = std::move(actor);
  critic_network_ = std::move(critics);
}

ParameterMirrors MlpLearner::parameter_mirrors() const {
  if (!wants_equivariance_) return {};
  const TaskMirrors& mirrors = settings_.mirrors;
  sdk::Mirror outputs = mirrors.action;
  if (actor_network_->sizes().outputs > action_width_) append_unsigned(outputs, mirrors.action);
  sdk::Mirror inputs = mirrors.critic_observation;
  append_unsigned(inputs, mirrors.action);
  std::copy(mirrors.action.sign.begin(), mirrors.action.sign.end(),
            inputs.sign.begin() + critic_observation_width_);
  return {actor_network_->parameter_mirror(mirrors.observation, outputs),
          critic_network_->parameter_mirror(
              inputs, sdk::Mirror::in_place(std::vector<float>(settings_.atoms, 1)))};
}

void MlpLearner::build_networks(const AdamOptions& options) {
  networks_.emplace(Model(actor_network_, random_for("actor"), device_),
                    Model(critic_network_, random_for("critic"), device_), options);
  equivariance_.emplace(parameter_mirrors(), networks_->actor_optimizer,
                        networks_->critic_optimizer);
  networks_->target.copy_(networks_->critics.parameters().detach());
  if (!device_.is_cpu()) return;
  fused_actor_ = actor_network_->fuse(settings_.rounds_products);
  fused_critics_ = critic_network_->fuse(settings_.rounds_products);
}

void MlpLearner::load(const TandemArchive& archive, TandemPart part) {
  OffPolicyLearner::load(archive, part);
  equivariance_->check();
}

void MlpLearner::warm_start(const TandemWarmStartArgs& args) {
  OffPolicyLearner::warm_start(args);
  equivariance_->check(args);
}

Tensor MlpLearner::actor_output(const Tensor& observation, bool learns) const {
  const Model& actor = networks_->actor;
  const Tensor flat = learns ? actor.parameters() : actor.parameters().detach();
  if (!can_fuse(observation)) return actor(observation, flat);
  return fused_operation(fused_actor_, flat, observation, actor_network_->sizes().outputs)
      .squeeze(0);
}

void MlpLearner::learn_critics(const Batch& batch, const Tensor& next_action, const Tensor& bonus) {
  const Model& critics = networks_->critics;
  const Tensor rows = state_action(batch.critic_observation, batch.action);
  const Tensor next_rows = state_action(batch.next_critic_observation, next_action);
  Tensor loss;
  if (can_fuse(rows)) {
    const Tensor probs = fused_probs(fused_critics_, networks_->target, next_rows, *support_);
    loss = fused_cross_entropy(fused_critics_, critics.parameters(), rows,
                               critic_target(probs, batch, bonus));
  } else {
    const Tensor target =
        critic_target(critics(next_rows, networks_->target).softmax(-1), batch, bonus);
    loss = cross_entropy(critics(rows), target);
    back_propagate(loss);
  }
  step_critics(loss, networks_->critic_optimizer);
}

Tensor MlpLearner::critic_values(const Batch& batch, const Tensor& action) const {
  const Tensor rows = state_action(batch.critic_observation, action);
  const Tensor flat = networks_->critics.parameters().detach();
  return can_fuse(rows) ? fused_values(fused_critics_, flat, rows, *support_)
                        : support_->value(networks_->critics(rows, flat));
}

}  // namespace tandem::algos
