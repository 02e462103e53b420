// A step's reward: control_dt * sum(weight * term). Scores are computed alike, and only logged.
#pragma once

#include "env/term_runner.hpp"

namespace tandem {

class Rewards {
 public:
  Rewards(const Task& task, int envs);

  // The reward weights, which curricula change in `merge`.
  double* weights() { return weights_.data(); }
  void restore_task_weights();

  // Calls the terms' `reset`.
  void reset(TermRunner& terms, TandemRange range, uint64_t step) const;
  void compute(TermRunner& terms, TandemRange range, uint64_t step);
  // Multiplies the environment's terms by their weights, in place, and gives the step's reward.
  double weigh_and_sum(int env);
  // Warns of a score that is not finite, and counts it as 0.
  void zero_invalid_scores(int env);
  void clear(int env) {
    terms_.clear(env);
    scores_.clear(env);
  }

  const float* terms(int env) const { return terms_[env]; }
  const float* scores(int env) const { return scores_[env]; }
  // The first term with |weight * term| * control_dt > divergence_limit / term count, or null.
  const Term* invalid_term(int env) const;

 private:
  const Task& task_;
  Table<float> terms_, scores_;
  std::vector<double> weights_;
};

}  // namespace tandem
