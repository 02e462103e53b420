// The gradients of PPO's losses on the CPU, with their derivatives written out, for networks that
// can be fused. They equal those of OnPolicyLearner::autograd_losses.
#pragma once

#include <array>

#include "nn/model.hpp"
#include "on_policy/minibatches.hpp"
#include "on_policy/on_policy_settings.hpp"

namespace tandem::algos {

class FusedUpdate {
 public:
  // Null if a network cannot be fused, or if an extension reads the actor.
  static std::unique_ptr<FusedUpdate> make(const OnPolicySettings& settings, const Model& actor,
                                           const Model& critic);

  FusedUpdate(const OnPolicySettings& settings, const Model& actor, const Model& critic);

  // Sets both models' gradients. Rows with a `mirrored_action` count a second time, as their mirror
  // images. Returns the surrogate loss, the value loss, the entropy, the KL and the clip fraction.
  Tensor losses(const Rows& rows, const Tensor& old_sigma);
  // The outputs of the actor or the critic, with the parameters `flat`.
  Tensor evaluate(const Model& model, const Tensor& flat, const Tensor& rows);

 private:
  struct Part {
    const Model& model;
    FusedMembers network;
    Tensor gradient;
  };
  // Over one chunk's rows.
  struct alignas(64) Sums {
    double loss = 0, clipped = 0;
    double mean_shift = 0;       // of ((old mean - mean) / sigma)^2, without the images
    std::vector<float> d_sigma;  // of sigma times the loss's derivative
  };
  // Some of a minibatch's rows, or their images.
  struct Chunk {
    const Rows& rows;
    size_t index, first, count;
    bool is_image;
    float weight;  // of a row in the mean loss
  };

  void learn_actor(const Chunk& chunk, Sums& sums);
  void learn_critic(const Chunk& chunk, Sums& sums);

  const OnPolicySettings& settings_;
  std::array<Part, 2> parts_;  // the actor, then the critic
  std::vector<Sums> sums_;     // for each chunk of the actor, then of the critic
  std::vector<float> inverse_sigma_;
  float log_prob_at_mean_ = 0;
  Tensor metrics_;
};

}  // namespace tandem::algos
