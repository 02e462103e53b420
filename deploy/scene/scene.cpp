#include "scene/scene.hpp"

#include <cmath>

namespace deploy {

Scene::Scene(const std::string& file) : file(file) {
  std::array<char, 1000> error{};
  model.reset(mj_loadXML(file.c_str(), nullptr, error.data(), error.size()));
  if (!model) throw BadInput(file + " does not load; give an MJCF scene. " + error.data());
  data.reset(mj_makeData(model.get()));
  reset();
}

Names Scene::driven_joints() const {
  Names names;
  for (int motor = 0; motor < model->nactuator; ++motor) {
    if (model->actuator_trntype[motor] != mjTRN_JOINT) continue;
    const char* name = mj_id2name(model.get(), mjOBJ_JOINT, joint_of(motor));
    names.emplace_back(name != nullptr ? name : "");
  }
  return names;
}

int Scene::add_motor(const std::string& joint) {
  const int id = find(mjOBJ_JOINT, joint);
  for (ptrdiff_t motor = 0; motor < model->nactuator; ++motor) {
    if (model->actuator_trntype[motor] != mjTRN_JOINT || joint_of(motor) != id) continue;
    mjtNum& gain = model->actuator_gainprm[mjNGAIN * motor];
    // A torque actuator's control range is its torque limit.
    if (model->actuator_biastype[motor] == mjBIAS_NONE && model->actuator_ctrllimited[motor]) {
      mju_scl(model->actuator_forcerange + 2 * motor, model->actuator_ctrlrange + 2 * motor, gain,
              2);
      model->actuator_forcelimited[motor] = true;
    }
    // The whole motor law is the actuator's bias, so an implicit integrator sees its damping.
    gain = 0;
    model->actuator_biastype[motor] = mjBIAS_AFFINE;
    command(static_cast<int>(motor), {});
    return static_cast<int>(motor);
  }
  throw BadInput(file + ": no actuator drives " + joint + "; add one");
}

void Scene::command(int motor, const MotorCommand& command) {
  const double gear = model->actuator_gear[ptrdiff_t{6} * motor];
  mjtNum* bias = model->actuator_biasprm + ptrdiff_t{mjNBIAS} * motor;
  bias[0] = (command.tau + command.kp * command.q + command.kd * command.dq) / gear;
  bias[1] = -command.kp / (gear * gear);
  bias[2] = -command.kd / (gear * gear);
}

Body Scene::body(const std::string& name) const {
  const int id = name.empty() ? base() : find(mjOBJ_BODY, name);
  std::array<double, 6> twist{};
  mj_objectVelocity(model.get(), data.get(), mjOBJ_XBODY, id, twist.data(), /*flg_local=*/1);
  const double* p = data->xpos + ptrdiff_t{3} * id;
  const double* q = data->xquat + ptrdiff_t{4} * id;
  return {{p[0], p[1], p[2]},
          {twist[0], twist[1], twist[2]},
          {twist[3], twist[4], twist[5]},
          {q[0], q[1], q[2], q[3]}};
}

void Scene::reset() {
  mj_resetDataKeyframe(model.get(), data.get(), 0);
  advance(0);
}

void Scene::advance(double seconds) {
  for (auto left = std::lround(seconds / model->opt.timestep); left > 0; --left)
    mj_step(model.get(), data.get());
  mj_kinematics(model.get(), data.get());
  mj_comPos(model.get(), data.get());
  mj_comVel(model.get(), data.get());
}

int Scene::find(mjtObj type, const std::string& name) const {
  const int id = mj_name2id(model.get(), type, name.c_str());
  if (id < 0) throw BadInput(file + " has no " + name + "; give the scene of the policy's robot");
  return id;
}

}  // namespace deploy
