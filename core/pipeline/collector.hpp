// Running a policy in the environments.
#pragma once

#include "env/vector_env.hpp"
#include "pipeline/inference.hpp"

namespace tandem {

// `rollout` is in host memory.
Transitions record_into(const Columns& rollout);

class Collector {
 public:
  Collector(const Task& task, const Learner& learner, const EnvOptions& options);

  VectorEnv& env() { return env_; }

  // Fills the rollout, exploring. With no `inference`, each shard runs the network itself.
  void collect(const TandemPolicy& policy, const Columns& rollout, Inference* inference,
               const StopFlag& stop);
  // Acts as the exported policy would.
  void run_deterministic(const TandemPolicy& policy, int steps, const StopFlag& stop,
               const Transitions* record = nullptr);

  void save(Archive& archive) const;
  void restore(const Archive& archive);

 private:
  void act(const TandemPolicy& policy, const ActionRequest& request, bool explore, float* extra,
           const float* inferred);

  const Learner& learner_;
  VectorEnv env_;
  uint64_t random_key_;
  Table<float> policy_state_;
  Table<float> scratch_;  // a row for each worker
};

}  // namespace tandem
