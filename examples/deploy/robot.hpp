// The robot's sensors and motors. Replace this file with one for your hardware.
#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

using Numbers = std::vector<double>;

// A body's pose in the world frame, and its velocities in the body frame.
struct Body {
  std::array<double, 3> position, angular_velocity, linear_velocity;
  std::array<double, 4> quaternion;  // wxyz
};

class Robot {
 public:
  Robot(const std::string& scene, const std::vector<std::string>& joints, const Numbers& kp,
        const Numbers& kd) {
    std::array<char, 1000> error{};
    m_.reset(mj_loadXML(scene.c_str(), nullptr, error.data(), error.size()));
    if (!m_) throw std::runtime_error(scene + ": " + error.data());
    for (size_t i = 0; i < joints.size(); ++i) {
      const int joint = find(mjOBJ_JOINT, joints[i]);
      ptrdiff_t motor = 0;
      while (motor < m_->nu && m_->actuator_trnid[2 * motor] != joint) ++motor;
      if (motor == m_->nu) throw std::runtime_error("no actuator drives " + joints[i]);
      make_servo(motor, kp[i], kd[i]);
      joints_.push_back(joint);
      motors_.push_back(motor);
    }
    d_.reset(mj_makeData(m_.get()));
    mj_resetDataKeyframe(m_.get(), d_.get(), 0);
    mj_forward(m_.get(), d_.get());
  }

  double position(size_t joint) const { return d_->qpos[m_->jnt_qposadr[joints_[joint]]]; }
  double velocity(size_t joint) const { return d_->qvel[m_->jnt_dofadr[joints_[joint]]]; }

  // An empty name means the base.
  Body body(const std::string& name = "") const {
    const int id =
        name.empty() ? m_->body_rootid[m_->jnt_bodyid[joints_[0]]] : find(mjOBJ_BODY, name);
    std::array<double, 6> twist{};
    mj_objectVelocity(m_.get(), d_.get(), mjOBJ_XBODY, id, twist.data(), /*flg_local=*/1);
    const double* p = d_->xpos + ptrdiff_t{3} * id;
    const double* q = d_->xquat + ptrdiff_t{4} * id;
    return {{p[0], p[1], p[2]},
            {twist[0], twist[1], twist[2]},
            {twist[3], twist[4], twist[5]},
            {q[0], q[1], q[2], q[3]}};
  }

  // Holds the servos' targets, and returns when the time has passed.
  void drive(const Numbers& targets, double seconds) {
    for (size_t i = 0; i < motors_.size(); ++i) d_->ctrl[motors_[i]] = targets[i];
    for (auto left = std::lround(seconds / m_->opt.timestep); left > 0; --left)
      mj_step(m_.get(), d_.get());
    mj_forward(m_.get(), d_.get());
  }

 private:
  int find(mjtObj type, const std::string& name) const {
    const int id = mj_name2id(m_.get(), type, name.c_str());
    if (id < 0) throw std::runtime_error("the scene has no " + name);
    return id;
  }

  // The control becomes a joint position. A motor's control range stays as its torque limit.
  void make_servo(ptrdiff_t motor, double kp, double kd) {
    const double gear = m_->actuator_gear[6 * motor];
    mjtNum& gain = m_->actuator_gainprm[mjNGAIN * motor];
    if (m_->actuator_biastype[motor] == mjBIAS_NONE && m_->actuator_ctrllimited[motor]) {
      mju_scl(m_->actuator_forcerange + 2 * motor, m_->actuator_ctrlrange + 2 * motor, gain, 2);
      m_->actuator_forcelimited[motor] = true;
      m_->actuator_ctrllimited[motor] = false;
    }
    gain = kp / gear;
    m_->actuator_biastype[motor] = mjBIAS_AFFINE;
    m_->actuator_biasprm[mjNBIAS * motor + 1] = -kp / (gear * gear);
    m_->actuator_biasprm[mjNBIAS * motor + 2] = -kd / (gear * gear);
  }

  std::unique_ptr<mjModel, void (*)(mjModel*)> m_{nullptr, mj_deleteModel};
  std::unique_ptr<mjData, void (*)(mjData*)> d_{nullptr, mj_deleteData};
  std::vector<int> joints_;
  std::vector<ptrdiff_t> motors_;
};
