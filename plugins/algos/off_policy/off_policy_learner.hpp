// What FastSAC, FlashSAC and FastTD3 share: everything around one step on one batch. U batches of
// B rows, A actions, K atoms.
#pragma once

#include "acting/frozen_network.hpp"
#include "common/mirrors.hpp"
#include "common/normalizers.hpp"
#include "common/torch_learner.hpp"
#include "off_policy/noise_table.hpp"
#include "off_policy/off_policy_math.hpp"
#include "off_policy/off_policy_settings.hpp"

namespace tandem::algos {

class OffPolicyLearner : public TorchLearner {
 public:
  OffPolicyLearner(const TandemLearnerArgs& args, const OffPolicySettings& defaults);

  void start(const TandemStartArgs& args) override;
  void observe(const TandemExperience& rollout) override;
  void update(const TandemUpdateArgs& args) override;
  void export_onnx(const TandemOnnxBuilder& builder) const override;

 protected:
  // Mirrored and normalised as the settings say. Actions are within [-1, 1].
  struct Batch {
    Tensor observation, next_observation;                // [B, width]
    Tensor critic_observation, next_critic_observation;  // [B, width]
    Tensor action;                                       // [B, A]
    Tensor reward, discount;                             // [B]; discount is 0 after a termination
    Tensor noise{}, next_noise{};                        // [B, A], standard normal

    std::vector<Tensor*> columns() {
      return {&observation, &next_observation, &critic_observation, &next_critic_observation,
              &action,      &reward,           &discount,           &noise,
              &next_noise};
    }
  };
  // What a derived class's constructor tells the plan.
  struct Needs {
    bool normalizes_actor, normalizes_critic;
    bool has_temperature;
    int state_width, widest_actor_layer = 0, actor_outputs = 0;
    double parameters = 0, activations = 0;  // floats: in all, and for each row
    bool equivariant = false;
  };

  void complete_plan(const Needs& needs);
  // Makes the networks.
  virtual void build() = 0;
  // One gradient step. Must be capturable; see Graphs::run.
  virtual void step(const Batch& batch, bool with_actor) = 0;
  virtual void list_networks(TandemPart part, NamedTensors& tensors) const = 0;
  virtual FrozenNetwork frozen_actor() const = 0;
  virtual void require_finite_weights() const = 0;
  // If so, symmetry needs no mirrored rows.
  virtual bool is_equivariant() const { return false; }
  // Running batch normalisation statistics, which are averaged over learners after each update.
  virtual std::vector<Tensor> batch_statistics() const { return {}; }

  // The categorical Bellman target: the projection of reward + discount * (bonus + Z'). Z' comes
  // from the target critics' probabilities [2, B, K] at the next step. `bonus` [B] is SAC's entropy
  // term, -alpha log pi(a' | s'), and is undefined for TD3.
  Tensor critic_target(const Tensor& probs, const Batch& batch, const Tensor& bonus);
  // One step of the optimiser on the gradient that the loss left.
  void step_critics(const Tensor& loss, Adam& optimizer);
  // The backward pass and one step.
  void step_actor(const Tensor& loss, Adam& optimizer);
  // SAC's actor loss, mean(alpha log pi - Q), from the critics' values at the sampled actions.
  Tensor soft_actor_loss(const Tensor& values, const Tensor& log_prob,
                         const Temperature& temperature) const;
  void step_temperature(Temperature& temperature, const Tensor& log_prob);

  const OffPolicySettings settings_;
  const int observation_width_, critic_observation_width_, action_width_;
  double log_scale_ = 0;  // sum of log(action_scale)
  std::optional<Support> support_;
  std::optional<Normalizer> actor_normalizer_, critic_normalizer_;

 private:
  enum Metric { kCriticLoss, kActorLoss, kValue, kEdgeMass, kRate, kEntropy, kTemperature, kCount };

  NamedTensors list(TandemPart part) const override;
  // Each tensor has U first. It leaves out the noise.
  Batch prepare(const TandemExperience& experience);
  Tensor rate_for(const Adam& optimizer) const;
  void report(Metric metric, const Tensor& value) { metrics_[metric].copy_(value.detach()); }

  Needs needs_{};
  std::optional<NoiseTable> noise_;
  std::optional<Mirrors> mirrors_;
  std::optional<RewardScale> reward_scale_;
  Tensor action_scale_, constant_rate_;
  bool reports_target_ = true;
  Tensor steps_;    // on the CPU
  Tensor metrics_;  // by Metric, each from the latest step that gave it
};

// The critics' input.
Tensor state_action(const Tensor& critic_observation, const Tensor& action);

}  // namespace tandem::algos
