// Running a policy in the environments.
#pragma once

#include "pipeline/inference.hpp"
#include "pipeline/policy_runner.hpp"

namespace tandem {

// `rollout` is in host memory.
Transitions record_into(const Columns& rollout);

// A frozen policy that labels each step with the action that it would take.
struct TeacherPolicy {
  const Learner& learner;
  const TandemPolicy& policy;
  int group;  // its observations
};

class Collector {
 public:
  // To `collect`, the options must list the schema's groups and the teacher's.
  Collector(const Task& task, const Learner& learner, const EnvOptions& options,
            const TeacherPolicy* teacher = nullptr);

  VectorEnv& env() { return env_; }
  PolicyRunner& runner() { return runner_; }

  // Fills the rollout, exploring. With no `inference`, each shard runs the network on the CPU.
  void collect(const TandemPolicy& policy, const Columns& rollout, Inference* inference,
               const StopFlag& stop);
  // Acts as the exported policy would.
  void run_deterministic(const TandemPolicy& policy, int steps, const StopFlag& stop,
                         const Transitions& record = {});

  void save(Archive& archive) const;
  void restore(const Archive& archive);

 private:
  void record_hidden(TandemRange range, float* initial_hidden);
  NamedViews saved_state() const;

  const TandemPlan& plan_;
  VectorEnv env_;
  PolicyRunner runner_;
  const TandemPolicy* teacher_policy_ = nullptr;
  std::optional<PolicyRunner> teacher_;
};

}  // namespace tandem
