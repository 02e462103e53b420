// The values of a task's observation groups, with their delay, noise, clip, scale and history.
#pragma once

#include "env/delay.hpp"
#include "env/term_runner.hpp"

namespace tandem {

class Observations {
 public:
  // Only the `wanted` groups, and those that they include, are computed.
  Observations(const Task& task, int envs, const std::vector<int>& wanted);

  const Table<float>& operator[](int group) const {
    return tables_[task_.groups[group].source_group];
  }

  // Calls the terms' `reset`.
  void reset(TermRunner& terms, TandemRange range, uint64_t step) const;
  void compute(TermRunner& terms, TandemRange range, uint64_t step, const int32_t* episode_step);
  void clear(int env);

  // Whether all values are within the task's divergence limit.
  bool is_valid(int env) const;
  // The first term with a value beyond that limit, or null.
  const Term* invalid_term(int env) const;

  NamedViews saved_state() const;

 private:
  void observe(const Term& term, TermRunner& terms, TandemRange range, uint64_t step,
               const int32_t* episode_step, Table<float>& table);

  const Task& task_;
  std::vector<int> computed_;           // in dependency order
  std::vector<Table<float>> tables_;    // by group; empty unless it is computed
  std::map<int, DelayLine> processed_;  // by index, the terms whose values the host changes
};

}  // namespace tandem
