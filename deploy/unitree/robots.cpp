#include "unitree/robots.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace deploy {
namespace {

void add_motor(RobotModel& robot, const std::string& name, double kp, double kd,
               double crouched = 0) {
  robot.motors.push_back({name + "_joint", robot.motors.size(), kp, kd, crouched});
}

RobotModel go2() {
  RobotModel robot{.name = "Go2",
                   .family = Family::kGo,
                   .mode_machine = 0,
                   .motors = {},
                   .imu_frames = {"imu", "base", "base_link"},
                   .crouches = true,
                   .stand_seconds = 2,
                   .stand_buttons = "L2+A",
                   .policy_buttons = "Start"};
  for (const std::string leg : {"FR", "FL", "RR", "RL"}) {
    add_motor(robot, leg + "_hip", 60, 5, 0);
    add_motor(robot, leg + "_thigh", 80, 4, 1.36);
    add_motor(robot, leg + "_calf", 80, 4, -2.65);
  }
  return robot;
}

RobotModel g1() {
  RobotModel robot{.name = "G1 with 29 joints",
                   .family = Family::kHg,
                   .mode_machine = 5,
                   .motors = {},
                   .imu_frames = {"imu_in_pelvis", "pelvis"},
                   .crouches = false,
                   .stand_seconds = 3,
                   .stand_buttons = "L2+up",
                   .policy_buttons = "R1+X"};
  for (const std::string side : {"left_", "right_"}) {
    for (const char* name : {"hip_pitch", "hip_roll", "hip_yaw"})
      add_motor(robot, side + name, 100, 2);
    add_motor(robot, side + "knee", 150, 4);
    for (const char* name : {"ankle_pitch", "ankle_roll"}) add_motor(robot, side + name, 40, 2);
  }
  for (const char* name : {"waist_yaw", "waist_roll", "waist_pitch"})
    add_motor(robot, name, 200, 5);
  for (const std::string side : {"left_", "right_"}) {
    for (const char* name : {"shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow",
                             "wrist_roll", "wrist_pitch", "wrist_yaw"})
      add_motor(robot, side + name, 40, 10);
  }
  return robot;
}

// Its motors keep their indices.
RobotModel g1_with_23_joints() {
  RobotModel robot = g1();
  robot.name = "G1 with 23 joints";
  robot.mode_machine = 4;
  for (const size_t absent : {13, 14, 20, 21, 27, 28})
    std::erase_if(robot.motors, [&](const Motor& motor) { return motor.index == absent; });
  return robot;
}

}  // namespace

const Motor* RobotModel::find(const std::string& joint) const {
  for (const Motor& motor : motors) {
    if (motor.joint == joint) return &motor;
  }
  return nullptr;
}

const std::vector<RobotModel>& robot_models() {
  static const std::vector<RobotModel> kFewestJointsFirst{go2(), g1_with_23_joints(), g1()};
  return kFewestJointsFirst;
}

const RobotModel& find_robot(const Names& joints, const std::string& source) {
  const auto known = [&](const RobotModel& robot) {
    return std::count_if(joints.begin(), joints.end(),
                         [&](const std::string& joint) { return robot.find(joint) != nullptr; });
  };
  const RobotModel& robot = *std::max_element(
      robot_models().begin(), robot_models().end(),
      [&](const RobotModel& a, const RobotModel& b) { return known(a) < known(b); });
  for (const std::string& joint : joints) {
    if (robot.find(joint) != nullptr) continue;
    throw BadInput(
        fmt::format("{} has \"{}\", which is no joint of {}; use a Go2 or a G1 with Unitree's "
                    "names, such as {}",
                    source, joint, known(robot) > 0 ? "the " + robot.name : "a known robot",
                    robot.motors[0].joint));
  }
  Names missing;
  for (const Motor& motor : robot.motors) {
    if (std::count(joints.begin(), joints.end(), motor.joint) == 0) missing.push_back(motor.joint);
  }
  if (!missing.empty()) {
    throw BadInput(fmt::format(
        "{} lacks {} of the {}; every motor needs a position and gains, so give the task's robot "
        "all its joints, and name those that the policy drives under task.actions",
        source, fmt::join(missing, ", "), robot.name));
  }
  return robot;
}

}  // namespace deploy
