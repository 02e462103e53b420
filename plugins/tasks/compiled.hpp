// The task's model as MuJoCo compiles it, for terms that need more of it than the ABI tells.
#pragma once

#include <map>

#include "errors.hpp"
#include "spec.hpp"
#include "terms.hpp"

namespace tandem::tasks {

// A task's terms share one.
inline std::shared_ptr<const mjModel> compiled_model(const Setup& setup) {
  thread_local std::map<const TandemModelInfo*, std::weak_ptr<const mjModel>> models;
  std::shared_ptr<const mjModel> model = models[&setup.model()].lock();
  if (!model) {
    const mujoco::EngineScope scope;
    model = std::shared_ptr<mjModel>(mujoco::Spec(setup.model_path()).compile());
    models[&setup.model()] = model;
  }
  return model;
}

// Another engine may number the model's objects otherwise, so this goes by the joint's name.
inline ptrdiff_t compiled_joint(const Setup& setup, const mjModel& m, int robot_joint) {
  return mj_name2id(&m, mjOBJ_JOINT, setup.model().joints.names[setup.robot().joints[robot_joint]]);
}

}  // namespace tandem::tasks
