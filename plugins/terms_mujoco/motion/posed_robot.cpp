#include "posed_robot.hpp"

#include <algorithm>

namespace tandem::tasks {

PosedRobot::PosedRobot(const Setup& setup)
    : model_(compiled_model(setup)),
      data_(home_pose(setup, *model_)),
      root_(compiled_root(setup, *model_)) {
  for (int i = 0; i < setup.robot().joint_count; ++i) {
    joints_.push_back(compiled_joint(setup, *model_, i));
  }
}

void PosedRobot::set_pose(const Numbers& qpos) const {
  const int* address = model_->jnt_qposadr;
  std::copy_n(qpos.data(), 7, data_->qpos + address[model_->body_jntadr[root_]]);
  for (size_t i = 0; i < joints_.size(); ++i) data_->qpos[address[joints_[i]]] = qpos[7 + i];
  mj_kinematics(model_.get(), data_.get());
}

void PosedRobot::set_velocity(const Numbers& qvel) const {
  const int* address = model_->jnt_dofadr;
  std::copy_n(qvel.data(), 6, data_->qvel + address[model_->body_jntadr[root_]]);
  for (size_t i = 0; i < joints_.size(); ++i) data_->qvel[address[joints_[i]]] = qvel[6 + i];
  mj_comPos(model_.get(), data_.get());
  mj_comVel(model_.get(), data_.get());
}

}  // namespace tandem::tasks
