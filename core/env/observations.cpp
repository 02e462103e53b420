#include "env/observations.hpp"

#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

bool is_plain(const Term& term) {
  const auto all_are = [](const sdk::Numbers& values, double value) {
    return std::count(values.begin(), values.end(), value) == std::ssize(values);
  };
  return all_are(term.noise, 0) && all_are(term.scale, 1) && !term.clip && term.history == 1 &&
         term.delay_steps.high == 0;
}

}  // namespace

Observations::Observations(const Task& task, int envs, const std::vector<int>& wanted)
    : task_(task), computed_(task.groups_needed_for(wanted)), tables_(task.groups.size(), {0, 0}) {
  std::erase_if(computed_, [&](int group) { return task.groups[group].source_group != group; });
  for (const int group : computed_) {
    tables_[group] = {envs, task.groups[group].width};
    for (const Term& term : task.groups[group].terms) {
      if (!is_plain(term))
        processed_.try_emplace(term.index, term.delay_steps, term.info.width, envs);
    }
  }
}

// Shifts the history, then appends clip(delayed value + uniform noise) * scale.
void Observations::observe(const Term& term, TermRunner& terms, TandemRange range, uint64_t step,
                           const int32_t* episode_step, Table<float>& table) {
  const int width = term.info.width;
  const int older = term.width() - width;
  for (int env = range.first; older > 0 && env < end_of(range); ++env) {
    float* frames = table[env] + term.column;
    std::copy(frames + width, frames + width + older, frames);
  }
  terms.invoke(term, Phase::kRun, range, step, &table);
  const auto processed = processed_.find(term.index);
  if (processed == processed_.end()) return;
  DelayLine& line = processed->second;
  const uint64_t key = sdk::derive_key(terms.random_key(term), "noise");
  const double share = terms.randomisation_share(step);
  const sdk::Bounds clip = term.clip.value_or(sdk::Bounds{});
  const TandemRange served = terms.served(term, range);
  for (int env = served.first; env < end_of(served); ++env) {
    float* frames = table[env] + term.column;
    const auto value = [newest = frames + older](int i) -> float& { return newest[i]; };
    if (line.is_active() && episode_step[env] == 0) {
      line.reset(env, sdk::Random(sdk::derive_key(key, "delay"), env, step), share, value);
    } else if (line.is_active()) {
      line.delay(env, value);
    }
    sdk::Random random(key, env, step);
    for (int i = 0; i < width; ++i) {
      const double noisy = value(i) + share * random.uniform(-term.noise[i], term.noise[i]);
      value(i) = static_cast<float>(std::clamp(noisy, clip.low, clip.high) * term.scale[i]);
    }
    // An episode's first frame fills the whole history.
    for (int first = 0; episode_step[env] == 0 && first < older; first += width) {
      std::copy_n(frames + older, width, frames + first);
    }
  }
}

void Observations::reset(TermRunner& terms, TandemRange range, uint64_t step) const {
  for (const int group : computed_) terms.invoke(task_.groups[group], Phase::kReset, range, step);
}

void Observations::compute(TermRunner& terms, TandemRange range, uint64_t step,
                           const int32_t* episode_step) {
  for (const int group : computed_) {
    Table<float>& table = tables_[group];
    for (const Term& term : task_.groups[group].terms) {
      observe(term, terms, range, step, episode_step, table);
    }
    for (const auto& [other, column] : task_.groups[group].included) {
      const Table<float>& source = (*this)[other];
      for (int env = range.first; env < end_of(range); ++env) {
        std::copy_n(source[env], source.width(), table[env] + column);
      }
    }
  }
}

void Observations::clear(int env) {
  for (const int group : computed_) tables_[group].clear(env);
}

bool Observations::is_valid(int env) const {
  return std::all_of(computed_.begin(), computed_.end(), [&](int group) {
    return within(tables_[group][env], tables_[group].width(), task_.divergence_limit);
  });
}

const Term* Observations::invalid_term(int env) const {
  for (const int group : computed_) {
    for (const Term& term : task_.groups[group].terms) {
      const float* values = tables_[group][env] + term.column;
      if (!within(values, term.width(), task_.divergence_limit)) return &term;
    }
  }
  return nullptr;
}

NamedViews Observations::saved_state() const {
  NamedViews state;
  for (const int group : computed_) {
    state.emplace_back("env/" + task_.groups[group].stored_name(), tables_[group].view());
    for (const Term& term : task_.groups[group].terms) {
      if (term.delay_steps.high == 0) continue;
      state.emplace_back("env/delay/" + term.id, processed_.at(term.index).state().view());
    }
  }
  return state;
}

}  // namespace tandem
