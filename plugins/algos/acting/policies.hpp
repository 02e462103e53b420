// Exploration policies over a frozen network's output. Noise is sampled on the CPU.
#pragma once

#include "acting/frozen_network.hpp"
#include "common/algorithm.hpp"
#include "tandem/sdk/settings.hpp"

namespace tandem::algos {

class NetworkPolicy : public TandemPolicy {
 public:
  explicit NetworkPolicy(FrozenNetwork network) : network_(std::move(network)) {}

  void infer(const TandemInferArgs& args) const override;

 protected:
  // Calls `act(env, the network's output, the environment's random numbers)`.
  template <class Act>
  void for_each_output(const TandemActArgs& args, Act act, const float* raw = nullptr) const;

 private:
  const FrozenNetwork network_;
  // Uploaded by the thread that infers, so that it lives in that thread's stream alone.
  mutable FrozenNetwork::OnDevice on_device_;
};

// action ~ N(mean, sigma^2), with a state-independent sigma (PPO, APPO, distillation).
class GaussianPolicy : public NetworkPolicy {
 public:
  GaussianPolicy(FrozenNetwork mean, std::vector<float> sigma);

  // Stored with each step: the mean, then the action's log-probability.
  static int extra_width(int actions) { return actions + 1; }
  void act(const TandemActArgs& args) const override { act_on(nullptr, args); }
  // On the range's own rows in place of `args.observation`.
  void act_on(const float* raw, const TandemActArgs& args) const;

 private:
  std::vector<float> sigma_;
  float log_prob_at_mean_ = 0;
};

// SAC's squashed Gaussian: scale * tanh(mean + sigma * noise). The network outputs the means, then
// values that a tanh maps to log sigma within the `log_sigma` bounds.
class SquashedPolicy : public NetworkPolicy {
 public:
  // Each noise sample is repeated for k steps, with P(k) proportional to 1 / k^2 for k = 1 to
  // `max_noise_repeat`.
  SquashedPolicy(FrozenNetwork network, std::vector<float> scale, sdk::Bounds log_sigma,
                 int max_noise_repeat);

  // Kept for each environment: the noise, then the steps that it has left.
  static int state_width(int actions) { return actions + 1; }
  void act(const TandemActArgs& args) const override;

 private:
  std::vector<float> scale_;
  sdk::Bounds log_sigma_;
  std::vector<double> hold_cdf_;  // cumulative
};

// TD3's exploration: scale * clip(tanh(output) + deviation * noise, -1, 1). The standard deviation
// is sampled uniformly for each episode.
class NoisyPolicy : public NetworkPolicy {
 public:
  NoisyPolicy(FrozenNetwork network, std::vector<float> scale, sdk::Bounds deviation)
      : NetworkPolicy(std::move(network)), scale_(std::move(scale)), deviation_(deviation) {}

  // Kept for each environment: the deviation.
  static constexpr int kStateWidth = 1;
  void act(const TandemActArgs& args) const override;

 private:
  std::vector<float> scale_;
  sdk::Bounds deviation_;
};

}  // namespace tandem::algos
