// Rollout statistics, accumulated per environment and summed in a fixed order.
#pragma once

#include <string>
#include <vector>

#include "env/task.hpp"

namespace tandem {

using Metrics = std::vector<std::pair<std::string, double>>;

// Sums over environments. Steps that diverged count in `diverged` alone.
struct RolloutStats {
  double steps = 0, diverged = 0;
  double episodes = 0, terminated = 0, episode_return = 0, episode_steps = 0;
  double scored_episodes = 0;          // those that count in scores "at_end"
  std::vector<double> rewards{};       // weighted, and per second of simulated time
  std::vector<double> scores{};        // over steps, or over the last steps of episodes
  std::vector<double> terminations{};  // the episodes that each term ended
  std::vector<double> divergences{};  // by the index of the term at fault; the last is the engine's
  std::vector<RolloutStats> variants{};  // the same for each, if the task lists any

  // All fields as one vector, for summing across ranks.
  std::vector<double> sums() const;
  static RolloutStats from_sums(const std::vector<double>& sums, const Task& task);

  bool operator==(const RolloutStats&) const = default;
  // Counts and means. Episode means are omitted if no episode ended.
  Metrics metrics(const Task& task) const;
};

class Statistics {
 public:
  Statistics(const Task& task, int envs, bool scores_first_episodes = false);

  // Each may run concurrently for different environments.
  void count_step(int env, const float* weighted_rewards, const float* scores);
  void count_episode(int env, bool terminated, const float* terminations, const float* scores,
                     double episode_return, int episode_steps);
  void count_divergence(int env, int cause);

  // Sums and clears the counts.
  RolloutStats take();

 private:
  double* counts(int env) { return &counts_[static_cast<size_t>(env) * width_]; }

  const Task& task_;
  int envs_;
  bool scores_first_episodes_;
  int first_score_, first_termination_, first_divergence_, width_;
  std::vector<double> counts_;
};

}  // namespace tandem
