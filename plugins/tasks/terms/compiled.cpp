#include "compiled.hpp"

#include <algorithm>
#include <map>

namespace tandem::tasks {

std::shared_ptr<const mjModel> compiled_model(const Setup& setup) {
  thread_local std::map<const TandemModelInfo*, std::weak_ptr<const mjModel>> models;
  std::shared_ptr<const mjModel> model = models[&setup.model()].lock();
  if (!model) {
    const mujoco::EngineScope scope;
    model = std::shared_ptr<mjModel>(mujoco::Spec(setup.model_path()).compile());
    models[&setup.model()] = model;
  }
  return model;
}

std::shared_ptr<const mjModel> compiled_model_if_any(const Setup& setup) {
  try {
    return compiled_model(setup);
  } catch (const sdk::Error&) {
    return nullptr;
  }
}

ptrdiff_t compiled_id(const mjModel& m, mjtObj type, TandemNames names, int index) {
  const int id = mj_name2id(&m, type, names.names[index]);
  return id >= 0 ? id : index;
}

ptrdiff_t compiled_joint(const Setup& setup, const mjModel& m, int robot_joint) {
  return compiled_id(m, mjOBJ_JOINT, setup.model().joints, setup.robot().joints[robot_joint]);
}

ptrdiff_t compiled_root(const Setup& setup, const mjModel& m) {
  return m.body_rootid[m.jnt_bodyid[compiled_joint(setup, m, 0)]];
}

mujoco::DataPointer home_pose(const Setup& setup, const mjModel& m) {
  const mujoco::EngineScope scope;
  mujoco::DataPointer data(mj_makeData(&m), mj_deleteData);
  if (m.nkey > 0) mj_resetDataKeyframe(&m, data.get(), 0);
  for (int i = 0; i < setup.robot().joint_count; ++i) {
    data->qpos[m.jnt_qposadr[compiled_joint(setup, m, i)]] = setup.robot().default_pos[i];
  }
  mj_kinematics(&m, data.get());
  return data;
}

std::string object_name(const mjModel& m, mjtObj type, ptrdiff_t id) {
  const char* name = mj_id2name(&m, type, static_cast<int>(id));
  return name != nullptr ? '"' + std::string(name) + '"' : "number " + std::to_string(id);
}

bool can_collide(const mjModel& m, ptrdiff_t geom) {
  return m.geom_contype[geom] != 0 || m.geom_conaffinity[geom] != 0 ||
         std::count(m.pair_geom1, m.pair_geom1 + m.npair, geom) != 0 ||
         std::count(m.pair_geom2, m.pair_geom2 + m.npair, geom) != 0;
}

}  // namespace tandem::tasks
