// An unsquashed Gaussian policy with a state-independent deviation, acting on the CPU.
#pragma once

#include <span>

#include "algorithm.hpp"
#include "frozen_network.hpp"

namespace tandem::algos {

class GaussianPolicy : public TandemPolicy {
 public:
  GaussianPolicy(FrozenNetwork mean, std::vector<float> sigma);

  // Stored with each step: the mean, then the log-density of the action.
  static int extra_width(int actions) { return actions + 1; }
  // `widths` are the network's: inputs, hidden layers, outputs.
  static int scratch_width(std::span<const int> widths);

  void act(const TandemActArgs& args) const override;

 private:
  // [range.count, padded(actions)], within the scratch memory.
  const float* means(const TandemActArgs& args) const;

  FrozenNetwork network_;
  std::vector<float> sigma_;
  size_t widest_ = 0;
  float log_density_at_mean_ = 0;
};

}  // namespace tandem::algos
