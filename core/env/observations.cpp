#include "env/observations.hpp"

#include <span>

#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

// Shifts the history, then appends (value + uniform noise) * scale.
void observe_term(const Term& term, TermRunner& terms, TandemRange range, uint64_t step,
                  const int32_t* episode_step, Table<float>& table) {
  const int width = term.info.width;
  const int older = term.width() - width;
  for (int env = range.first; older > 0 && env < end_of(range); ++env) {
    float* frames = table[env] + term.column;
    std::copy(frames + width, frames + width + older, frames);
  }
  terms.invoke(term, Phase::kRun, range, step, &table);
  if (term.noise == 0 && term.scale == 1 && older == 0) return;
  const uint64_t key = sdk::derive_key(terms.random_key(term), "noise");
  for (int env = range.first; env < end_of(range); ++env) {
    sdk::Random random(key, env, step);
    float* frames = table[env] + term.column;
    for (float& value : std::span(frames + older, width)) {
      value = static_cast<float>((value + random.uniform(-term.noise, term.noise)) * term.scale);
    }
    // An episode's first frame fills the whole history.
    for (int first = 0; episode_step[env] == 0 && first < older; first += width) {
      std::copy_n(frames + older, width, frames + first);
    }
  }
}

}  // namespace

Observations::Observations(const Task& task, int envs, const std::vector<int>& wanted)
    : task_(task), computed_(task.groups_needed_for(wanted)), tables_(task.groups.size(), {0, 0}) {
  std::erase_if(computed_, [&](int group) { return task.groups[group].source_group != group; });
  for (const int group : computed_) tables_[group] = {envs, task.groups[group].width};
}

void Observations::reset(TermRunner& terms, TandemRange range, uint64_t step) const {
  for (const int group : computed_) terms.invoke(task_.groups[group], Phase::kReset, range, step);
}

void Observations::compute(TermRunner& terms, TandemRange range, uint64_t step,
                           const int32_t* episode_step) {
  for (const int group : computed_) {
    Table<float>& table = tables_[group];
    for (const Term& term : task_.groups[group].terms) {
      observe_term(term, terms, range, step, episode_step, table);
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
  }
  return state;
}

}  // namespace tandem
