#include "on_policy/on_policy_math.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/maximum.h>
#include <ATen/ops/where.h>

#include <numbers>

namespace tandem::algos {
namespace {

const double kHalfLogTwoPi = std::log(2 * std::numbers::pi) / 2;

// delta = r + gamma V(s') - V(s), with V(s') = 0 at a termination. It is 0 for a diverged step.
Tensor td_errors(const Tensor& reward, const Tensor& end, const Tensor& value,
                 const Tensor& next_value, double gamma) {
  const Tensor bootstrap = at::where(end == int{TANDEM_END_TERMINATED}, 0.0, next_value);
  return at::where(end == int{TANDEM_END_DIVERGED}, 0.0, reward + gamma * bootstrap - value);
}

// In place: x[t] += carry[t] * x[t + 1], from the last step back.
Tensor accumulate_backwards(Tensor x, const Tensor& carry) {
  for (int64_t t = x.size(0) - 2; t >= 0; --t) x[t].addcmul_(carry[t], x[t + 1]);
  return x;
}

}  // namespace

Tensor log_prob(const Tensor& action, const Tensor& mean, const Tensor& sigma) {
  return -0.5 * ((action - mean) / sigma).square().sum(-1) - (sigma.log() + kHalfLogTwoPi).sum();
}

Tensor gaussian_entropy(const Tensor& sigma) { return (sigma.log() + (kHalfLogTwoPi + 0.5)).sum(); }

Tensor mean_kl(const Tensor& old_mean, const Tensor& old_sigma, const Tensor& mean,
               const Tensor& sigma) {
  const Tensor second_moment = old_sigma.square() + (old_mean - mean).square().mean(0);
  return ((sigma / old_sigma).log() + second_moment / (2 * sigma.square()) - 0.5).sum();
}

Tensor compute_gae(const Tensor& reward, const Tensor& end, const Tensor& value,
                   const Tensor& next_value, double gamma, double lambda) {
  return accumulate_backwards(td_errors(reward, end, value, next_value, gamma),
                              (end == int{TANDEM_END_NONE}) * (gamma * lambda));
}

VTrace v_trace(const Tensor& reward, const Tensor& end, const Tensor& value,
               const Tensor& next_value, const Tensor& ratio, const VTraceOptions& options) {
  const Tensor error = td_errors(reward, end, value, next_value, options.gamma);
  const Tensor valid_ratio = at::where(end == int{TANDEM_END_DIVERGED}, 0.0, ratio);
  const Tensor rho = valid_ratio.clamp_max(options.rho_limit);
  const Tensor carry = (end == int{TANDEM_END_NONE}) * (options.gamma * options.lambda);
  const Tensor correction =
      accumulate_backwards(rho * error, carry * valid_ratio.clamp_max(options.trace_limit));
  const Tensor next_correction = correction.roll(-1, 0);
  next_correction[-1].zero_();
  return {value + correction, rho * (error + carry * next_correction)};
}

Tensor impact_log_denominator(const Tensor& behaviour_log_prob, const Tensor& target_log_prob) {
  return at::maximum(behaviour_log_prob, target_log_prob);
}

Tensor standardize(const Tensor& values, const Peers& peers) {
  const Moments of = moments(values.unsqueeze(1), peers);
  const double variance = of.variance.item<double>() * of.count / std::max(of.count - 1, 1.0);
  return (values - of.mean.item<double>()) / (std::sqrt(variance) + 1e-8);
}

Tensor clipped_surrogate_loss(const Tensor& ratio, const Tensor& advantage, double clip) {
  const Tensor cost = -advantage;
  return at::maximum(cost * ratio, cost * ratio.clamp(1 - clip, 1 + clip)).mean();
}

Tensor clipped_value_loss(const Tensor& value, const Tensor& old_value, const Tensor& target,
                          double clip) {
  const Tensor clipped = old_value + (value - old_value).clamp(-clip, clip);
  return at::maximum((value - target).square(), (clipped - target).square()).mean();
}

Tensor adapt_rate(const Tensor& rate, const Tensor& kl, double target, RateRule rule) {
  const Tensor too_small = (kl > 0) & (kl < target / rule.tolerance);
  const Tensor raised = at::where(too_small, (rate * rule.factor).clamp_max(1e-2), rate);
  return at::where(kl > rule.tolerance * target, (rate / rule.factor).clamp_min(1e-5), raised);
}

}  // namespace tandem::algos
