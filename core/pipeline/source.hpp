// Where a pipeline's rollouts come from: this process's environments, or those of other ranks.
#pragma once

#include "pipeline/learner.hpp"

namespace tandem {

// What comes with an iteration's last rollout.
struct IterationResult {
  RolloutStats stats;
  Archive state;  // of the environments
};

// Network traffic between a learner and its collectors.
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

  // Publishes the learner's current weights as the next version. Returns the policy for `collect`,
  // or null if other ranks act with it.
  virtual std::shared_ptr<const TandemPolicy> publish() = 0;

  // Readies a thread other than the learner's to collect.
  virtual void bind_thread() {}
  // Fills the next cycle's rollout and, unless it is null, `result`.
  virtual void collect(const TandemPolicy* policy, const Columns& rollout, IterationResult* result,
                       const StopFlag& stop) = 0;
  // Signals that no more versions will come. Call it once every rollout has been collected.
  virtual void shutdown() {}

  // The traffic since the last call; none for a local source.
  virtual std::optional<Traffic> take_traffic() { return std::nullopt; }
};

// The policy version that acts in a cycle.
inline int64_t acting_version(int64_t cycle, int lag) { return std::max<int64_t>(cycle - lag, 0); }

}  // namespace tandem
