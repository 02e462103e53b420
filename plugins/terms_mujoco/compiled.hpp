// The task's model as MuJoCo compiles it.
#pragma once

#include "errors.hpp"
#include "spec.hpp"
#include "term_helpers.hpp"

namespace tandem::tasks {

mujoco::ModelPointer compiled_model(const Setup& setup);

// Looks the joint up by name, since the running engine may number joints differently.
ptrdiff_t compiled_joint(const Setup& setup, const mjModel& m, int robot_joint);
// The first body of the robot's tree.
ptrdiff_t compiled_root(const Setup& setup, const mjModel& m);

// The kinematics of the first keyframe, with the robot in its default pose.
mujoco::DataPointer home_pose(const Setup& setup, const mjModel& m);

// In quotes, or as its number if it has no name.
std::string object_name(const mjModel& m, mjtObj type, ptrdiff_t id);

bool can_collide(const mjModel& m, ptrdiff_t geom);

}  // namespace tandem::tasks
