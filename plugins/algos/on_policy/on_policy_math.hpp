// The formulas of PPO and APPO. T steps, N environments, B rows, A actions.
#pragma once

#include "common/tensors.hpp"

namespace tandem::algos {

// `action` and `mean` are [B, A], `sigma` is [A]. Gives [B].
Tensor log_prob(const Tensor& action, const Tensor& mean, const Tensor& sigma);
Tensor gaussian_entropy(const Tensor& sigma);
// The mean over rows of KL(old || new).
Tensor mean_kl(const Tensor& old_mean, const Tensor& old_sigma, const Tensor& mean,
               const Tensor& sigma);

// Generalised advantage estimates. All are [T, N]; `next_value` is that of the observation after
// the step, before any reset. A diverged step has advantage 0, and the one before it bootstraps.
Tensor compute_gae(const Tensor& reward, const Tensor& end, const Tensor& value,
                   const Tensor& next_value, double gamma, double lambda);

struct VTraceOptions {
  double gamma, lambda, rho_limit, trace_limit;
};
struct VTrace {
  Tensor target, advantage;
};
// The same from steps by another policy. `ratio` is each action's density under the policy that is
// judged, over that under the one that acted.
VTrace v_trace(const Tensor& reward, const Tensor& end, const Tensor& value,
               const Tensor& next_value, const Tensor& ratio, const VTraceOptions& options);

// The log-density against which IMPACT's ratio, min(1, b / g) p / b, measures the current policy's.
Tensor impact_log_denominator(const Tensor& behaviour_log_prob, const Tensor& target_log_prob);

// To mean 0 and unbiased deviation 1, over the rows of all peers.
Tensor standardize(const Tensor& values, const Peers& peers);

Tensor clipped_surrogate_loss(const Tensor& ratio, const Tensor& advantage, double clip);
Tensor clipped_value_loss(const Tensor& value, const Tensor& old_value, const Tensor& target,
                          double clip);

// The rate changes by `factor` when the KL is more than `tolerance` times off its target.
struct RateRule {
  double factor, tolerance;
};
inline constexpr RateRule kPpoRateRule{1.5, 2};
inline constexpr RateRule kAppoRateRule{1.1, 1.2};

// The learning rate that steers `kl` toward `target`.
Tensor adapt_rate(const Tensor& rate, const Tensor& kl, double target, RateRule rule);

}  // namespace tandem::algos
