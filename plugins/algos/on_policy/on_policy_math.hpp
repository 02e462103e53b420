// The formulas of PPO and APPO. T steps, N environments, B rows, A actions.
#pragma once

#include "common/tensors.hpp"

namespace tandem::algos {

// Diagonal Gaussian log-probability [B]. `action` and `mean` are [B, A], `sigma` is [A].
Tensor log_prob(const Tensor& action, const Tensor& mean, const Tensor& sigma);
Tensor gaussian_entropy(const Tensor& sigma);
// The mean over rows of KL(old || new).
Tensor mean_kl(const Tensor& old_mean, const Tensor& old_sigma, const Tensor& mean,
               const Tensor& sigma);

// Generalised advantage estimation: A_t = delta_t + gamma lambda A_{t+1} within an episode. All are
// [T, N]; `next_value` is V(s') before any reset. A diverged step has advantage 0, and the one
// before it bootstraps.
Tensor compute_gae(const Tensor& reward, const Tensor& end, const Tensor& value,
                   const Tensor& next_value, double gamma, double lambda);

struct VTraceOptions {
  double gamma, lambda, rho_limit, trace_limit;
};
struct VTrace {
  Tensor target, advantage;
};
// V-trace targets and advantages. `ratio` is the importance ratio, target policy over behaviour
// policy. It is truncated at `rho_limit` (rho-bar) and `trace_limit` (c-bar).
VTrace v_trace(const Tensor& reward, const Tensor& end, const Tensor& value,
               const Tensor& next_value, const Tensor& ratio, const VTraceOptions& options);

// IMPACT's ratio is min(1, b / g) p / b = p / max(b, g), for the current policy p, the behaviour
// policy b and the target policy g. Returns log max(b, g).
Tensor impact_log_denominator(const Tensor& behaviour_log_prob, const Tensor& target_log_prob);

// (values - mean) / std, with the sample standard deviation over all learners' rows.
Tensor standardize(const Tensor& values, const Peers& peers);

Tensor clipped_surrogate_loss(const Tensor& ratio, const Tensor& advantage, double clip);
Tensor clipped_value_loss(const Tensor& value, const Tensor& old_value, const Tensor& target,
                          double clip);

// The learning rate is divided by `factor` if KL > target * tolerance, and multiplied by it if KL <
// target / tolerance.
struct RateRule {
  double factor, tolerance;
};
inline constexpr RateRule kPpoRateRule{1.5, 2};
inline constexpr RateRule kAppoRateRule{1.1, 1.2};

// The KL-adaptive learning rate. It falls no lower than 1e-5, and rises no higher than 1e-2.
Tensor adapt_rate(const Tensor& rate, const Tensor& kl, double target, RateRule rule);

}  // namespace tandem::algos
