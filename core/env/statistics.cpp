#include "env/statistics.hpp"

#include <numeric>
#include <utility>

namespace tandem {
namespace {

enum Count { kSteps, kDiverged, kEpisodes, kTerminated, kReturn, kLength, kScored, kTerms };

// Reads one set of sums, and moves `next` past it.
RolloutStats read_sums(std::vector<double>::const_iterator& next, const Task& task) {
  const auto sums = next;
  const auto scores = sums + kTerms + task.rewards.width;
  const auto terminations = scores + task.scores.width;
  const auto divergences = terminations + task.terminations.width;
  next = divergences + task.term_count() + 1;
  return {.steps = sums[kSteps],
          .diverged = sums[kDiverged],
          .episodes = sums[kEpisodes],
          .terminated = sums[kTerminated],
          .episode_return = sums[kReturn],
          .episode_steps = sums[kLength],
          .scored_episodes = sums[kScored],
          .rewards = {sums + kTerms, scores},
          .scores = {scores, terminations},
          .terminations = {terminations, divergences},
          .divergences = {divergences, next}};
}

// Calls `add(metric, sum, terms)` for each metric of the list, in one variant or, for -1, in all.
// Terms of several variants that have one label are summed.
template <class Add>
void for_each_metric(const TermList& list, const std::vector<double>& sums, int variant, Add add) {
  nlohmann::ordered_map<std::string, std::vector<const Term*>> by_metric;
  for (const Term& term : list.terms) {
    if (variant < 0 || term.serves(variant)) by_metric[term.metric()].push_back(&term);
  }
  for (const auto& [metric, terms] : by_metric) {
    double sum = 0;
    for (const Term* term : terms) sum += sums[term->column];
    add(metric, sum, terms);
  }
}

Metrics metrics_of(const RolloutStats& stats, const Task& task, int variant) {
  Metrics metrics{
      {"diverged", stats.diverged}, {"episodes", stats.episodes}, {"terminated", stats.terminated}};
  for_each_metric(task.terminations, stats.terminations, variant,
                  [&](auto& metric, double sum, auto&) { metrics.emplace_back(metric, sum); });
  if (stats.episodes > 0) {
    metrics.emplace_back("episode_return", stats.episode_return / stats.episodes);
    metrics.emplace_back("episode_seconds", stats.episode_steps / stats.episodes * task.control_dt);
  }
  if (stats.steps == 0) return metrics;
  metrics.emplace_back(
      "reward", std::accumulate(stats.rewards.begin(), stats.rewards.end(), 0.0) / stats.steps);
  for_each_metric(task.rewards, stats.rewards, variant, [&](auto& metric, double sum, auto&) {
    metrics.emplace_back(metric, sum / stats.steps);
  });
  for_each_metric(task.scores, stats.scores, variant, [&](auto& metric, double sum, auto& terms) {
    double count = 0;
    for (const Term* term : terms) {
      const bool is_partial = variant < 0 && term->variant >= 0;
      const RolloutStats& own = is_partial ? stats.variants[term->variant] : stats;
      count += term->at_end ? own.scored_episodes : own.steps;
    }
    if (count > 0) metrics.emplace_back(metric, sum / count);
  });
  return metrics;
}

}  // namespace

std::vector<double> RolloutStats::sums() const {
  std::vector<double> sums;
  const auto append = [&](const RolloutStats& one) {
    sums.insert(sums.end(), {one.steps, one.diverged, one.episodes, one.terminated,
                             one.episode_return, one.episode_steps, one.scored_episodes});
    for (const auto* part : {&one.rewards, &one.scores, &one.terminations, &one.divergences}) {
      sums.insert(sums.end(), part->begin(), part->end());
    }
  };
  append(*this);
  std::for_each(variants.begin(), variants.end(), append);
  return sums;
}

RolloutStats RolloutStats::from_sums(const std::vector<double>& sums, const Task& task) {
  auto next = sums.begin();
  RolloutStats stats = read_sums(next, task);
  while (next != sums.end()) stats.variants.push_back(read_sums(next, task));
  return stats;
}

Metrics RolloutStats::metrics(const Task& task) const {
  Metrics metrics = metrics_of(*this, task, -1);
  for (int i = 0; i < std::ssize(variants); ++i) {
    if (variants[i].steps + variants[i].diverged == 0) continue;
    for (const auto& [metric, value] : metrics_of(variants[i], task, i)) {
      metrics.emplace_back("variants/" + task.variants[i].name + "/" + metric, value);
    }
  }
  return metrics;
}

Statistics::Statistics(const Task& task, int envs, bool scores_first_episodes)
    : task_(task),
      envs_(envs),
      scores_first_episodes_(scores_first_episodes),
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
  const bool is_scored = !scores_first_episodes_ || count[kEpisodes] == 0;
  count[kScored] += is_scored ? 1 : 0;
  count[kEpisodes] += 1;
  count[kTerminated] += terminated ? 1 : 0;
  count[kReturn] += episode_return;
  count[kLength] += episode_steps;
  for (const Term& term : task_.scores.terms) {
    if (term.at_end && is_scored) count[first_score_ + term.column] += scores[term.column];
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
  const std::vector<TandemRange> blocks = task_.variants.blocks(envs_);
  const bool has_variants = task_.variants.are_listed();
  std::vector<double> sum(width_ * (has_variants ? 1 + blocks.size() : 1));
  for (size_t block = 0; block < blocks.size(); ++block) {
    for (int env = blocks[block].first; env < blocks[block].first + blocks[block].count; ++env) {
      for (int i = 0; i < width_; ++i) {
        const double count = std::exchange(counts(env)[i], 0);
        sum[i] += count;
        if (has_variants) sum[(1 + block) * width_ + i] += count;
      }
    }
  }
  return RolloutStats::from_sums(sum, task_);
}

}  // namespace tandem
