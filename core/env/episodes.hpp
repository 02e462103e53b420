// Each environment's running episode: its length, its return, and whether the last step ended it.
#pragma once

#include "env/term_runner.hpp"

namespace tandem {

struct Episodes {
  // `time_limit` is in control steps; 0 stands for each variant's own.
  Episodes(const Task& task, int envs, int time_limit, bool evaluating);

  void begin(int env);
  // Shortens each running episode's time limit at random, so that resets are spread over time.
  void stagger(uint64_t seed);
  // Runs the terminations, and sets `end` from them and from the time limits.
  void check_ends(TermRunner& terms, TandemRange range, uint64_t run_step);
  // The first termination that gave NaN, or null.
  const Term* invalid_term(int env) const;
  bool any_ended(TandemRange range) const;

  // Calls `work` on each contiguous range of environments whose episode ended.
  template <class Work>
  void for_each_ended(TandemRange range, Work work) const {
    for (int first = range.first; first < end_of(range); ++first) {
      int last = first;
      while (last < end_of(range) && end[last] != TANDEM_END_NONE) ++last;
      if (last > first) work(TandemRange{first, last - first, range.worker});
      first = last;
    }
  }

  NamedViews saved_state() const;

  std::vector<int32_t> step, limit;
  std::vector<double> episode_return;
  std::vector<uint8_t> diverged_at_reset;
  std::vector<uint8_t> end;   // TANDEM_END_*
  Table<float> terminations;  // each term's output

 private:
  const Task& task_;
  std::vector<int32_t> time_limits_;
  const bool evaluating_;
};

}  // namespace tandem
