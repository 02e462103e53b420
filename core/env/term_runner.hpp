// Calling a task's terms, and the state that the host keeps for each.
#pragma once

#include "cluster/group.hpp"
#include "env/table.hpp"
#include "env/task.hpp"

namespace tandem {

// A function of TandemTermApi. The value is added to the term's random key, so only append.
enum class Phase { kRun, kReset, kMerge, kPlace, kResample };

class TermRunner {
 public:
  // `common` is what all calls share. Terms that apply wrenches see `wrench_arrays` as its physics.
  TermRunner(const Task& task, int envs, uint64_t seed, const TandemTermCall& common,
             const TandemPhysicsArrays& wrench_arrays);

  // A term writes its newest frame into its columns of `output`. It is 0 in other variants.
  void invoke(const Term& term, Phase phase, TandemRange range, uint64_t step,
              Table<float>* output = nullptr);
  void invoke(const TermList& list, Phase phase, TandemRange range, uint64_t step,
              Table<float>* output = nullptr);
  // Runs every `merge`, then averages shared state and reward weights over the `collectors`.
  void merge(uint64_t step, const Group& collectors);

  // The part of the range that has the term.
  TandemRange served(const Term& term, TandemRange range) const {
    return term.variant < 0 ? range : overlap(range, blocks_[term.variant]);
  }
  double randomisation_share(uint64_t step) const {
    return common_.evaluating != 0 ? 1 : task_.randomisation_share(step);
  }
  uint64_t random_key(const Term& term, Phase phase = Phase::kRun) const {
    return memory_[term.index].random_key + static_cast<uint64_t>(phase);
  }

  void save(Archive& archive) const;
  void restore(const Archive& archive);

 private:
  struct TermMemory {
    uint64_t random_key;
    Table<float> state;
    std::vector<double> shared;
  };

  void all_reduce_curricula(const Group& collectors);
  NamedViews saved_state() const;

  const Task& task_;
  const std::vector<const Term*> terms_;
  const int envs_;
  const std::vector<TandemRange> blocks_;  // of the variants
  const TandemTermCall common_;
  const TandemPhysicsArrays& wrench_arrays_;
  std::vector<TermMemory> memory_;
};

}  // namespace tandem
