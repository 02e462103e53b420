#include "env/episodes.hpp"

#include "tandem/sdk/random.hpp"

namespace tandem {

Episodes::Episodes(const Task& task, int envs, int time_limit, bool evaluating)
    : step(envs),
      limit(envs),
      episode_return(envs),
      diverged_at_reset(envs),
      end(envs),
      terminations(envs, task.terminations.width),
      task_(task),
      evaluating_(evaluating) {
  const std::vector<TandemRange> blocks = task.variants.blocks(envs);
  for (int i = 0; i < task.variants.count(); ++i) {
    time_limits_.insert(time_limits_.end(), blocks[i].count,
                        time_limit > 0 ? time_limit : task.variants[i].episode_steps);
  }
}

void Episodes::begin(int env) {
  step[env] = 0;
  limit[env] = time_limits_[env];
  episode_return[env] = 0;
}

void Episodes::stagger(uint64_t seed) {
  sdk::Random random(sdk::derive_key(seed, "stagger"));
  for (int32_t& steps : limit) steps = 1 + static_cast<int32_t>(random.below(steps));
}

void Episodes::check_ends(TermRunner& terms, TandemRange range, uint64_t run_step) {
  for (const Term& term : task_.terminations.terms) {
    if (!term.in_training && !evaluating_) continue;
    terms.invoke(term, Phase::kRun, range, run_step, &terminations);
  }
  for (int env = range.first; env < end_of(range); ++env) {
    bool failed = false;
    bool timed_out = step[env] >= limit[env];
    for (const Term& term : task_.terminations.terms) {
      (term.is_time_limit ? timed_out : failed) |= terminations[env][term.column] != 0;
    }
    end[env] = failed ? TANDEM_END_TERMINATED : timed_out ? TANDEM_END_TRUNCATED : TANDEM_END_NONE;
  }
}

const Term* Episodes::invalid_term(int env) const {
  for (const Term& term : task_.terminations.terms) {
    if (std::isnan(terminations[env][term.column])) return &term;
  }
  return nullptr;
}

bool Episodes::any_ended(TandemRange range) const {
  const uint8_t* first = &end[range.first];
  return std::count(first, first + range.count, TANDEM_END_NONE) < range.count;
}

NamedViews Episodes::saved_state() const {
  NamedViews state;
  state.emplace_back("env/episode_step", step);
  state.emplace_back("env/episode_limit", limit);
  state.emplace_back("env/episode_return", episode_return);
  state.emplace_back("env/spoiled", diverged_at_reset);
  return state;
}

}  // namespace tandem
