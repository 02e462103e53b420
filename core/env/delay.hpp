// Latency between the policy and the servos: the engine gets each target some time late.
#pragma once

#include "env/table.hpp"
#include "env/task.hpp"

namespace tandem {

// The delay is drawn for each episode, and a part of a step blends the two targets around it.
// Between steps, ctrl holds the newest targets, which are those that a controller knows.
class TargetDelay {
 public:
  TargetDelay(const Task& task, const TandemPhysicsArrays& physics, int envs);
  static int state_width(const Task& task);

  // The episode's first targets also stand for those before it.
  void reset(TandemRange range, uint64_t random_key, uint64_t step);
  // Before the physics step: stores the targets in ctrl, and puts the delayed ones there.
  void delay(TandemRange range);
  // After it: puts the newest back.
  void undelay(TandemRange range) const;

  void save(Archive& archive) const;
  // The physics arrays are restored already.
  void restore(const Archive& archive);

 private:
  double& target(int env, int joint) const;
  void fill_history(int env);
  void convert_actions(const Archive& archive);

  const Task& task_;
  const TandemPhysicsArrays& physics_;
  const int envs_, joints_;
  Table<double> state_;  // the delay in steps, then the targets from the newest
};

}  // namespace tandem
