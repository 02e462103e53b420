// What FastSAC and FastTD3 share: an actor and twin critics that are each a Model.
#pragma once

#include "common/equivariance.hpp"
#include "nn/model.hpp"
#include "off_policy/actor_critics.hpp"
#include "off_policy/off_policy_learner.hpp"

namespace tandem::algos {

class MlpLearner : public OffPolicyLearner {
 public:
  using OffPolicyLearner::OffPolicyLearner;

  void load(const TandemArchive& archive, TandemPart part) override;
  void warm_start(const TandemWarmStartArgs& args) override;

 protected:
  // Completes the plan. Of `needs`, it fills in the networks' sizes.
  void set_networks(const PresetSettings& settings, NetworkPtr actor, NetworkPtr critics,
                    Needs needs);
  void build_networks(const AdamOptions& options);

  // Differentiable by the actor's parameters, if `learns`.
  Tensor actor_output(const Tensor& observation, bool learns) const;
  // One step towards the Bellman target; see critic_target.
  void learn_critics(const Batch& batch, const Tensor& next_action, const Tensor& bonus);
  // [2, B], differentiable by the actions.
  Tensor critic_values(const Batch& batch, const Tensor& action) const;

  FrozenNetwork frozen_actor() const override {
    return networks_->actor.freeze(*actor_normalizer_);
  }

  std::optional<ActorCritics<Model>> networks_;

 private:
  void require_finite_weights() const override { networks_->require_finite(); }
  bool is_equivariant() const override { return equivariance_->holds(); }
  ParameterMirrors parameter_mirrors() const;

  NetworkPtr actor_network_, critic_network_;
  bool wants_equivariance_ = false;  // loaded weights may still lack it
  std::optional<Equivariance> equivariance_;
  FusedMembers fused_actor_, fused_critics_;  // on the CPU
};

}  // namespace tandem::algos
