// The synchronous on-policy schedule: collect with the newest policy, then learn from that.
#pragma once

#include "pipeline/collector.hpp"

namespace tandem {

class OnPolicySchedule {
 public:
  // The learner has been started.
  OnPolicySchedule(const Task& task, const Device& device, Learner& learner,
                   const EnvOptions& options);

  // Begins a new run; `restore` continues one.
  void start(const StopFlag& stop) { collector_.env().start(stop); }
  // If this is stopped or fails, the state is no iteration's: `restore` before going on.
  Metrics iterate(const StopFlag& stop);

  void save(Archive& archive) const;
  void restore(const Archive& archive);

 private:
  const Task& task_;
  const Device& device_;
  Learner& learner_;
  Collector collector_;
  Rollout rollout_;
};

}  // namespace tandem
