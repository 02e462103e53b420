#include "env/statistics.hpp"

#include <numeric>
#include <utility>

namespace tandem {
namespace {

enum Count { kSteps, kDiverged, kEpisodes, kTerminated, kReturn, kLength, kTerms };

}  // namespace

std::vector<double> Tally::sums() const {
  std::vector sums{steps, diverged, episodes, terminated, episode_return, episode_steps};
  sums.insert(sums.end(), rewards.begin(), rewards.end());
  sums.insert(sums.end(), scores.begin(), scores.end());
  return sums;
}

Tally Tally::from_sums(const std::vector<double>& sums, size_t reward_count) {
  const auto first_score = sums.begin() + kTerms + static_cast<ptrdiff_t>(reward_count);
  return {.steps = sums[kSteps],
          .diverged = sums[kDiverged],
          .episodes = sums[kEpisodes],
          .terminated = sums[kTerminated],
          .episode_return = sums[kReturn],
          .episode_steps = sums[kLength],
          .rewards = {sums.begin() + kTerms, first_score},
          .scores = {first_score, sums.end()}};
}

Metrics Tally::metrics(const Task& task) const {
  Metrics metrics{{"diverged", diverged}, {"episodes", episodes}, {"terminated", terminated}};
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
    metrics.emplace_back(term.id, scores[term.column] / steps);
  }
  return metrics;
}

Statistics::Statistics(const Task& task, int envs)
    : rewards_(task.rewards.width),
      scores_(task.scores.width),
      width_(kTerms + rewards_ + scores_),
      counts_(static_cast<size_t>(envs) * width_) {}

void Statistics::count_step(int env, const float* weighted_rewards, const float* scores) {
  double* count = counts(env);
  count[kSteps] += 1;
  for (int i = 0; i < rewards_; ++i) count[kTerms + i] += weighted_rewards[i];
  for (int i = 0; i < scores_; ++i) count[kTerms + rewards_ + i] += scores[i];
}

void Statistics::count_end(int env, uint8_t end, double episode_return, int episode_steps) {
  double* count = counts(env);
  if (end == TANDEM_END_DIVERGED) {
    count[kDiverged] += 1;
    return;
  }
  count[kEpisodes] += 1;
  count[kTerminated] += end == TANDEM_END_TERMINATED ? 1 : 0;
  count[kReturn] += episode_return;
  count[kLength] += episode_steps;
}

Tally Statistics::take() {
  std::vector<double> sum(width_);
  for (size_t first = 0; first < counts_.size(); first += width_) {
    for (int i = 0; i < width_; ++i) sum[i] += std::exchange(counts_[first + i], 0);
  }
  return Tally::from_sums(sum, rewards_);
}

}  // namespace tandem
