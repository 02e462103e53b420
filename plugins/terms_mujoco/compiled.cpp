#include "compiled.hpp"

#include <algorithm>

namespace tandem::tasks {

mujoco::ModelPointer compiled_model(const Setup& setup) {
  const mujoco::EngineScope scope;
  return mujoco::Spec(setup.model_path()).compile();
}

ptrdiff_t compiled_joint(const Setup& setup, const mjModel& m, int robot_joint) {
  const int joint = setup.robot().joints[robot_joint];
  const int id = mj_name2id(&m, mjOBJ_JOINT, setup.model().joints.names[joint]);
  return id >= 0 ? id : joint;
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
