// A Go2 or a G1 in MuJoCo, as its low-level messages show it.
#pragma once

#include "scene/scene.hpp"
#include "unitree/messages.hpp"
#include "unitree/robots.hpp"

namespace deploy {

class Simulation {
 public:
  Simulation(const std::string& file, bool starts_lying, bool has_band);

  // Returns to the first pose, at rest. The motors keep their command.
  void reset();
  // The motors follow the last valid command for ever.
  void receive(const LowCommand& command);
  // One period of the link.
  void step();
  LowState state() const;
  std::string state_as_json() const;
  double seconds() const;
  const RobotModel& robot() const { return robot_; }

  // An elastic band holds the base upright, this far above the first keyframe's height.
  void attach_band(double lift);
  void release_band();
  // Rolls the robot, and lifts it clear of the floor.
  void tilt(double radians);

 private:
  std::string problem_with(const LowCommand& command) const;
  void set_base_damping(double linear, double angular);
  void pull_band();
  mjtNum* base_pose() const { return scene_.data->qpos + scene_.model->jnt_qposadr[base_joint_]; }
  int base_dof() const { return scene_.model->jnt_dofadr[base_joint_]; }
  double mass() const { return scene_.model->body_subtreemass[scene_.base()]; }

  Scene scene_;
  const RobotModel& robot_;
  bool starts_lying_;
  int base_joint_;
  double standing_height_;
  std::vector<int> actuators_;  // of robot_.motors
  std::optional<Vector> band_anchor_;
  Quaternion band_heading_{};
  LowCommand command_;
  size_t steps_ = 0, accepted_ = 0, rejected_ = 0;
  std::string rejection_;
};

}  // namespace deploy
