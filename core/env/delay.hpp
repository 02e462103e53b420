// Actuation delay: the engine receives each servo target late.
#pragma once

#include "env/table.hpp"
#include "env/task.hpp"

namespace tandem {

// The delay is sampled for each episode. A fractional delay interpolates linearly between two past
// targets. Between steps, ctrl holds the undelayed targets, as a deployed controller knows them.
class TargetDelay {
 public:
  TargetDelay(const Task& task, const TandemPhysicsArrays& physics, int envs);
  static int state_width(const Task& task);

  // Samples the delay, and fills the history with the episode's first targets.
  void reset(TandemRange range, uint64_t random_key, uint64_t step);
  // Before the physics step: records ctrl's targets, and replaces them with the delayed ones.
  void delay(TandemRange range);
  // After the physics step: writes the undelayed targets back to ctrl.
  void undelay(TandemRange range) const;

  void save(Archive& archive) const;
  // Call it after the physics arrays are restored.
  void restore(const Archive& archive);

 private:
  double& target(int env, int joint) const;
  void fill_history(int env);
  void convert_actions(const Archive& archive);

  const Task& task_;
  const TandemPhysicsArrays& physics_;
  const int envs_, joints_;
  Table<double> state_;  // the delay in steps, then past targets, newest first
};

}  // namespace tandem
