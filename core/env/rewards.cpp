#include "env/rewards.hpp"

#include "host/error.hpp"

namespace tandem {

Rewards::Rewards(const Task& task, int envs)
    : task_(task),
      terms_(envs, task.rewards.width),
      scores_(envs, task.scores.width),
      weights_(task.rewards.width) {}

void Rewards::restore_task_weights() {
  for (const Term& term : task_.rewards.terms) weights_[term.column] = term.weight;
}

void Rewards::reset(TermRunner& terms, TandemRange range, uint64_t step) const {
  terms.invoke(task_.rewards, Phase::kReset, range, step);
  terms.invoke(task_.scores, Phase::kReset, range, step);
}

void Rewards::compute(TermRunner& terms, TandemRange range, uint64_t step) {
  terms.invoke(task_.rewards, Phase::kRun, range, step, &terms_);
  terms.invoke(task_.scores, Phase::kRun, range, step, &scores_);
}

double Rewards::weigh_and_sum(int env) {
  float* terms = terms_[env];
  double reward = 0;
  for (int i = 0; i < terms_.width(); ++i) {
    terms[i] = static_cast<float>(terms[i] * weights_[i]);
    reward += terms[i] * task_.control_dt;
  }
  return reward;
}

void Rewards::zero_invalid_scores(int env) {
  for (const Term& term : task_.scores.terms) {
    if (std::isfinite(scores_[env][term.column])) continue;
    scores_[env][term.column] = 0;
    warn(fmt::format("the term {} gave NaN or infinity, which counts as 0; correct it", term.id));
  }
}

const Term* Rewards::invalid_term(int env) const {
  const double term_limit = task_.divergence_limit / task_.control_dt / terms_.width();
  for (const Term& term : task_.rewards.terms) {
    if (!within(terms_[env] + term.column, 1, term_limit)) return &term;
  }
  return nullptr;
}

}  // namespace tandem
