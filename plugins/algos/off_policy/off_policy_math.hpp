// The formulas that the off-policy algorithms share. B rows, A actions, K atoms, two critics.
#pragma once

#include "common/adam.hpp"
#include "tandem/sdk/settings.hpp"

namespace tandem::algos {

struct SquashedSample {
  Tensor action;    // [B, A], within [-1, 1]
  Tensor log_prob;  // [B], of the scaled action
};
// A reparameterised sample tanh(mean + sigma * noise). `output` is [B, 2 A]: the means, then values
// that a tanh maps to log sigma within `log_sigma`. `log_scale` is the sum of log(action_scale).
SquashedSample sample_squashed(const Tensor& output, const Tensor& noise, sdk::Bounds log_sigma,
                               double log_scale);
// ln(1 - tanh(u)^2), in the stable form 2 (ln 2 - u - softplus(-2 u)).
Tensor tanh_log_jacobian(const Tensor& u);

// TD3's target policy smoothing: clip(action + clip(deviation * noise, -limit, limit), -1, 1).
Tensor smooth_action(const Tensor& action, const Tensor& noise, double deviation, double limit);

// The support of a categorical (C51) critic: K evenly spaced atoms.
class Support {
 public:
  Support(sdk::Bounds range, int atoms, at::Device device);

  const Tensor& atoms() const { return atoms_; }
  // The expected value: [..., K] gives [...].
  Tensor mean(const Tensor& probs) const;
  Tensor value(const Tensor& logits) const { return mean(logits.softmax(-1)); }
  // Clipped double Q on distributions [2, B, K]: for each row, the one with the lower mean.
  Tensor min_by_mean(const Tensor& probs) const;
  // Projects reward + discount * Z onto the support, where Z has `probs` [..., B, K].
  Tensor project(const Tensor& probs, const Tensor& reward, const Tensor& discount) const;
  // The same in LibTorch's operations, which devices use.
  Tensor project_with_torch(const Tensor& probs, const Tensor& reward,
                            const Tensor& discount) const;

 private:
  sdk::Bounds range_;
  Tensor atoms_;
};

// The mean over rows, summed over critics. `target` is [B, K] or, like `logits`, [2, B, K].
Tensor cross_entropy(const Tensor& logits, const Tensor& target);

// From `values` [2, B]: their minimum if `clipped`, or else their mean.
Tensor combine_critics(const Tensor& values, bool clipped);

// SAC's temperature alpha, tuned so that the policy's entropy meets a target.
class Temperature {
 public:
  Temperature(double initial, double target_entropy, AdamOptions options, at::Device device);

  Tensor value() const { return log_alpha_.detach().exp(); }
  void step(const Tensor& entropy, const Tensor& rate, const Peers& peers);
  const Adam& optimizer() const { return optimizer_; }
  void list(TandemPart part, NamedTensors& tensors) const;

 private:
  double target_entropy_;
  Tensor log_alpha_;
  Adam optimizer_;
};

// Cosine annealing from `first` to `last` over `length` steps, then constant.
Tensor cosine_schedule(const Tensor& steps, double first, double last, double length);

}  // namespace tandem::algos
