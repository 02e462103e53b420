// What FastSAC, FlashSAC and FastTD3 share: everything around one step on one batch. U batches of
// B rows, A actions, K atoms.
#pragma once

#include <array>

#include "algorithm.hpp"
#include "frozen_network.hpp"
#include "mirrors.hpp"
#include "normalizers.hpp"
#include "off_policy_math.hpp"
#include "off_policy_settings.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem::algos {

class OffPolicyLearner : public TandemLearner {
 public:
  OffPolicyLearner(const TandemLearnerArgs& args, const OffPolicySettings& defaults);

  const TandemPlan& plan() const override { return plan_; }
  void start(const TandemStartArgs& args) override;
  void observe(const TandemExperience& rollout) override;
  void update(const TandemUpdateArgs& args) override;
  void save(const TandemArchive& archive, TandemPart part) override;
  void load(const TandemArchive& archive, TandemPart part) override;
  void export_onnx(const TandemOnnxBuilder& builder) const override;

 protected:
  // Mirrored and normalised as the settings say. Actions are within [-1, 1].
  struct Batch {
    Tensor observation, next_observation;                // [B, width]
    Tensor critic_observation, next_critic_observation;  // [B, width]
    Tensor action;                                       // [B, A]
    Tensor reward, discount;                             // [B]; no discount after a termination
    Tensor noise, next_noise;                            // [B, A], standard normal
  };
  // What a derived class's constructor tells the plan.
  struct Needs {
    bool normalizes_actor, normalizes_critic;
    bool has_temperature;
    int state_width, widest_actor_layer;
    double parameters, activations;  // floats: in all, and for each row
  };
  // From the latest step that gave each.
  enum Metric { kCriticLoss, kActorLoss, kValue, kEdgeMass, kRate, kEntropy, kTemperature, kCount };

  void complete_plan(const Needs& needs);
  // Makes the networks.
  virtual void build() = 0;
  // It reads nothing back from the device.
  virtual void step(const Batch& batch, bool with_actor) = 0;
  virtual void list(TandemPart part, NamedTensors& tensors) const = 0;
  virtual FrozenNetwork frozen_actor() const = 0;
  virtual void require_finite_weights() const = 0;

  // The distribution that the critics learn, from the target critics' logits [2, B, K] at the next
  // step. `bonus` [B], if defined, is added to the next step's return.
  Tensor critic_target(const Tensor& next_logits, const Batch& batch, const Tensor& bonus);
  // One step of the optimiser on the loss.
  void descend(const Tensor& loss, Adam& optimizer, Metric metric);
  Tensor rate_for(const Adam& optimizer) const;
  // The soft actor's loss, from the critics' logits at its actions.
  Tensor soft_actor_loss(const Tensor& logits, const Tensor& log_density,
                         const Temperature& temperature) const;
  void step_temperature(Temperature& temperature, const Tensor& log_density);
  sdk::Random random_for(const char* purpose) const {
    return sdk::Random(sdk::derive_key(seed_, purpose));
  }

  const OffPolicySettings settings_;
  const int observation_width_, critic_observation_width_, action_width_;
  const at::Device device_;
  double log_scale_ = 0;  // summed over actions
  Peers peers_;
  std::optional<Support> support_;
  std::optional<Normalizer> actor_normalizer_, critic_normalizer_;

 private:
  NamedTensors list_all(TandemPart part) const;
  // Each tensor has U first.
  Batch prepare(const TandemExperience& experience);

  const uint64_t seed_;
  const DLDevice abi_device_;
  Needs needs_{};
  TandemPlan plan_{};
  std::optional<Mirrors> mirrors_;
  std::optional<RewardScale> reward_scale_;
  Tensor action_scale_, constant_rate_;
  Tensor steps_;  // on the CPU
  std::array<Tensor, kCount> metrics_;
};

// The critics' input.
Tensor join(const Tensor& critic_observation, const Tensor& action);

}  // namespace tandem::algos
