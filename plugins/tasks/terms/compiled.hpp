// The task's model as MuJoCo compiles it, for terms that need more of it than the ABI tells.
#pragma once

#include "errors.hpp"
#include "spec.hpp"
#include "terms.hpp"

namespace tandem::tasks {

// A task's terms share one.
std::shared_ptr<const mjModel> compiled_model(const Setup& setup);
// Null if only the task's engine can load the model.
std::shared_ptr<const mjModel> compiled_model_if_any(const Setup& setup);

// Another engine may number the model's objects otherwise, so these go by name where there is one.
ptrdiff_t compiled_id(const mjModel& m, mjtObj type, TandemNames names, int index);
ptrdiff_t compiled_joint(const Setup& setup, const mjModel& m, int robot_joint);
// The first body of the robot's tree.
ptrdiff_t compiled_root(const Setup& setup, const mjModel& m);

// The kinematics of the first keyframe, with the robot in its default pose.
mujoco::DataPointer home_pose(const Setup& setup, const mjModel& m);

// In quotes, or as its number if it has no name.
std::string object_name(const mjModel& m, mjtObj type, ptrdiff_t id);

inline bool is_static_geom(const mjModel& m, ptrdiff_t geom) {
  return m.body_weldid[m.geom_bodyid[geom]] == 0;
}
bool can_collide(const mjModel& m, ptrdiff_t geom);

}  // namespace tandem::tasks
