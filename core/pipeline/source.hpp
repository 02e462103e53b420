// Where a pipeline's rollouts come from: this process's environments, or those of other ranks.
#pragma once

#include "pipeline/learner.hpp"

namespace tandem {

// What comes with an iteration's last rollout.
struct IterationResult {
  RolloutStats stats;
  Archive state;  // of the environments
};

// Between a learner and its collectors.
struct Traffic {
  double policies, policy_bytes, rollout_bytes;
};

// The learner's thread calls all but `bind_thread` and `collect`.
class Source {
 public:
  virtual ~Source() = default;

  // Call one of these first. Each gives the environments' state.
  virtual Archive start(const StopFlag& stop) = 0;
  virtual Archive restore(const Archive& archive, int64_t cycle) = 0;

  // Takes the learner's present weights as the next version. Gives what `collect` needs to act with
  // them, which may be nothing.
  virtual std::shared_ptr<const TandemPolicy> publish() = 0;

  // Readies a thread other than the learner's to collect.
  virtual void bind_thread() {}
  // Fills the next cycle's rollout and, unless it is null, `result`.
  virtual void collect(const TandemPolicy* policy, const Columns& rollout, IterationResult* result,
                       const StopFlag& stop) = 0;
  // Says that no further version will come. All that the published ones allow has been collected.
  virtual void shutdown() {}

  // Since the last call; none if the rollouts do not travel.
  virtual std::optional<Traffic> take_traffic() { return std::nullopt; }
};

// The weights that act in a cycle.
inline int64_t acting_version(int64_t cycle, int lag) { return std::max<int64_t>(cycle - lag, 0); }

}  // namespace tandem
