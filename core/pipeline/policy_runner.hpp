// Calling a learner's policies on one observation group, and the state that they keep between
// steps.
#pragma once

#include "env/vector_env.hpp"
#include "pipeline/learner.hpp"

namespace tandem {

class PolicyRunner {
 public:
  // Arrays with a row for each environment.
  struct Step {
    bool explore;
    float* action;
    float* extra = nullptr;           // null: it is not kept
    const float* inferred = nullptr;  // null: the policy runs its own network
  };

  PolicyRunner(const Learner& learner, const VectorEnv& env, int group, uint64_t random_key);

  // Zeroes the hidden state of the environments whose episode has just begun. `act` does so too.
  void reset_hidden(TandemRange range);
  void act(const TandemPolicy& policy, const ActionRequest& request, const Step& step);

  // Each row begins with the hidden state.
  const Table<float>& state() const { return state_; }

 private:
  const Learner& learner_;
  const VectorEnv& env_;
  const int group_;
  const uint64_t random_key_;
  Table<float> state_, unused_extra_;
  Table<float> scratch_;  // a row for each worker
};

}  // namespace tandem
