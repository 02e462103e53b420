#include "env/statistics.hpp"

#include <numeric>
#include <utility>

namespace tandem {
namespace {

enum Count { kSteps, kDiverged, kEpisodes, kTerminated, kReturn, kLength, kTerms };

}  // namespace

std::vector<double> RolloutStats::sums() const {
  std::vector sums{steps, diverged, episodes, terminated, episode_return, episode_steps};
  for (const auto* part : {&rewards, &scores, &terminations, &divergences}) {
    sums.insert(sums.end(), part->begin(), part->end());
  }
  return sums;
}

RolloutStats RolloutStats::from_sums(const std::vector<double>& sums, const Task& task) {
  const auto scores = sums.begin() + kTerms + task.rewards.width;
  const auto terminations = scores + task.scores.width;
  const auto divergences = terminations + task.terminations.width;
  return {.steps = sums[kSteps],
          .diverged = sums[kDiverged],
          .episodes = sums[kEpisodes],
          .terminated = sums[kTerminated],
          .episode_return = sums[kReturn],
          .episode_steps = sums[kLength],
          .rewards = {sums.begin() + kTerms, scores},
          .scores = {scores, terminations},
          .terminations = {terminations, divergences},
          .divergences = {divergences, sums.end()}};
}

Metrics RolloutStats::metrics(const Task& task) const {
  Metrics metrics{{"diverged", diverged}, {"episodes", episodes}, {"terminated", terminated}};
  for (const Term& term : task.terminations.terms) {
    metrics.emplace_back(term.id, terminations[term.column]);
  }
  if (episodes > 0) {
    metrics.emplace_back("episode_return", episode_return / episodes);
    metrics.emplace_back("episode_seconds", episode_steps / episodes * task.control_dt);
  }
  if (steps == 0) return metrics;
  metrics.emplace_back("reward", std::accumulate(rewards.begin(), rewards.end(), 0.0) / steps);
  for (const Term& term : task.rewards.terms) {
    metrics.emplace_back(term.id, rewards[term.column] / steps);
  }
  for (const Term& term : task.scores.terms) {
    const double count = term.at_end ? episodes : steps;
    if (count > 0) metrics.emplace_back(term.id, scores[term.column] / count);
  }
  return metrics;
}

Statistics::Statistics(const Task& task, int envs)
    : task_(task),
      first_score_(kTerms + task.rewards.width),
      first_termination_(first_score_ + task.scores.width),
      first_divergence_(first_termination_ + task.terminations.width),
      width_(first_divergence_ + task.term_count() + 1),
      counts_(static_cast<size_t>(envs) * width_) {}

void Statistics::count_step(int env, const float* weighted_rewards, const float* scores) {
  double* count = counts(env);
  count[kSteps] += 1;
  for (int i = 0; i < task_.rewards.width; ++i) count[kTerms + i] += weighted_rewards[i];
  for (const Term& term : task_.scores.terms) {
    if (!term.at_end) count[first_score_ + term.column] += scores[term.column];
  }
}

void Statistics::count_episode(int env, bool terminated, const float* terminations,
                               const float* scores, double episode_return, int episode_steps) {
  double* count = counts(env);
  count[kEpisodes] += 1;
  count[kTerminated] += terminated ? 1 : 0;
  count[kReturn] += episode_return;
  count[kLength] += episode_steps;
  for (const Term& term : task_.scores.terms) {
    if (term.at_end) count[first_score_ + term.column] += scores[term.column];
  }
  for (int i = 0; i < task_.terminations.width; ++i) {
    count[first_termination_ + i] += terminations[i] != 0 ? 1 : 0;
  }
}

void Statistics::count_divergence(int env, int cause) {
  counts(env)[kDiverged] += 1;
  counts(env)[first_divergence_ + cause] += 1;
}

RolloutStats Statistics::take() {
  std::vector<double> sum(width_);
  for (size_t first = 0; first < counts_.size(); first += width_) {
    for (int i = 0; i < width_; ++i) sum[i] += std::exchange(counts_[first + i], 0);
  }
  return RolloutStats::from_sums(sum, task_);
}

}  // namespace tandem
