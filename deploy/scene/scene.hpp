// A robot in a MuJoCo scene, whose actuators follow MotorCommands within their torque limits.
#pragma once

#include <mujoco/mujoco.h>

#include <memory>

#include "common.hpp"

namespace deploy {

// A body's pose in the world frame, and its velocities in the body frame.
struct Body {
  Vector position, angular_velocity, linear_velocity;
  Quaternion orientation;
};

class Scene {
 public:
  // It starts from the first keyframe, if there is one.
  explicit Scene(const std::string& file);

  // The joints that have an actuator.
  Names driven_joints() const;
  // Takes over the joint's actuator, with no torque yet. Returns the `motor` of the next methods.
  int add_motor(const std::string& joint);
  void command(int motor, const MotorCommand& command);
  double& position(int motor) const { return data->qpos[model->jnt_qposadr[joint_of(motor)]]; }
  double velocity(int motor) const { return data->qvel[model->jnt_dofadr[joint_of(motor)]]; }
  double torque(int motor) const { return data->qfrc_actuator[model->jnt_dofadr[joint_of(motor)]]; }

  // The root of the tree that the first actuator moves.
  int base() const { return model->body_rootid[model->jnt_bodyid[joint_of(0)]]; }
  // An empty name means the base.
  Body body(const std::string& name = "") const;

  void reset();
  // Steps the physics, and brings the bodies' poses and velocities up to date.
  void advance(double seconds);

  const std::string file;
  std::unique_ptr<mjModel, void (*)(mjModel*)> model{nullptr, mj_deleteModel};
  std::unique_ptr<mjData, void (*)(mjData*)> data{nullptr, mj_deleteData};

 private:
  int find(mjtObj type, const std::string& name) const;
  int joint_of(ptrdiff_t motor) const { return model->actuator_trnid[2 * motor]; }
};

}  // namespace deploy
