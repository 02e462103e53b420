#include "ppo_math.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/maximum.h>
#include <ATen/ops/where.h>

#include <numbers>

namespace tandem::algos {
namespace {

const double kHalfLogTwoPi = std::log(2 * std::numbers::pi) / 2;

}  // namespace

Tensor log_density(const Tensor& action, const Tensor& mean, const Tensor& sigma) {
  return -0.5 * ((action - mean) / sigma).square().sum(-1) - (sigma.log() + kHalfLogTwoPi).sum();
}

Tensor entropy(const Tensor& sigma) { return (sigma.log() + (kHalfLogTwoPi + 0.5)).sum(); }

Tensor mean_kl(const Tensor& old_mean, const Tensor& old_sigma, const Tensor& mean,
               const Tensor& sigma) {
  const Tensor spread = old_sigma.square() + (old_mean - mean).square().mean(0);
  return ((sigma / old_sigma).log() + spread / (2 * sigma.square()) - 0.5).sum();
}

Tensor advantages(const Tensor& reward, const Tensor& end, const Tensor& value,
                  const Tensor& next_value, double gamma, double lambda) {
  const Tensor bootstrap = at::where(end == int{TANDEM_END_TERMINATED}, 0.0, next_value);
  Tensor advantage =
      at::where(end == int{TANDEM_END_DIVERGED}, 0.0, reward + gamma * bootstrap - value);
  const Tensor carry = (end == int{TANDEM_END_NONE}) * (gamma * lambda);
  for (int64_t t = reward.size(0) - 2; t >= 0; --t) {
    advantage[t].addcmul_(carry[t], advantage[t + 1]);
  }
  return advantage;
}

Tensor standardize(const Tensor& values, const Peers& peers) {
  const Moments of = moments(values.unsqueeze(1), peers);
  const double variance = of.variance.item<double>() * of.count / std::max(of.count - 1, 1.0);
  return (values - of.mean.item<double>()) / (std::sqrt(variance) + 1e-8);
}

Tensor surrogate_loss(const Tensor& ratio, const Tensor& advantage, double clip) {
  const Tensor cost = -advantage;
  return at::maximum(cost * ratio, cost * ratio.clamp(1 - clip, 1 + clip)).mean();
}

Tensor value_loss(const Tensor& value, const Tensor& old_value, const Tensor& target, double clip) {
  const Tensor clipped = old_value + (value - old_value).clamp(-clip, clip);
  return at::maximum((value - target).square(), (clipped - target).square()).mean();
}

Tensor adapt_rate(const Tensor& rate, const Tensor& kl, double target) {
  const Tensor too_small = (kl > 0) & (kl < target / 2);
  const Tensor raised = at::where(too_small, (rate * 1.5).clamp_max(1e-2), rate);
  return at::where(kl > 2 * target, (rate / 1.5).clamp_min(1e-5), raised);
}

}  // namespace tandem::algos
