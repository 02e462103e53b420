// What differs between the robots: messages, motor order, stand gains and buttons.
#pragma once

#include "common.hpp"

namespace deploy {

// Unitree's two sets of message types.
enum class Family { kGo, kHg };

struct Motor {
  std::string joint;
  size_t index;  // in the messages
  double stand_kp, stand_kd;
  double crouched = 0;  // its position when the robot lies on its belly
};

struct RobotModel {
  std::string name;
  Family family;
  int mode_machine;  // 0: the messages have none
  std::vector<Motor> motors;
  Names imu_frames;  // the bodies and sites of its usual models that have the IMU's axes
  bool crouches;     // whether it stands up by way of the crouched pose
  double stand_seconds;
  std::string stand_buttons, policy_buttons;

  const Motor* find(const std::string& joint) const;
};

const std::vector<RobotModel>& robot_models();

// The robot with exactly these joints, in any order. Else throws BadInput, which begins with
// `source`.
const RobotModel& find_robot(const Names& joints, const std::string& source);

}  // namespace deploy
