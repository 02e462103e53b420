// The task's robot, placed in the poses of a clip.
#pragma once

#include "compiled.hpp"

namespace tandem::tasks {

class PosedRobot {
 public:
  explicit PosedRobot(const Setup& setup);

  const mjModel& model() const { return *model_; }
  mjData& data() const { return *data_; }
  ptrdiff_t root() const { return root_; }
  // In the task's order.
  const std::vector<ptrdiff_t>& joints() const { return joints_; }

  // Both list the base, then the task's joints. Each computes the bodies' poses or velocities.
  void set_pose(const Numbers& qpos) const;
  void set_velocity(const Numbers& qvel) const;

 private:
  mujoco::ModelPointer model_;
  mujoco::DataPointer data_;
  ptrdiff_t root_;
  std::vector<ptrdiff_t> joints_;
};

}  // namespace tandem::tasks
