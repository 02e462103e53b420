// From a robot's measurements to observations, and from actions to servo targets.
#pragma once

#include <string_view>

#include "policy/network.hpp"

namespace deploy {

struct Measurements {
  Numbers position, velocity;  // in the order of policy.json's joints
  Quaternion orientation;      // of the base
  Vector angular_velocity;     // in the base's axes
  Vector command;              // forward, sideways and turning speed
};

class Policy {
 public:
  // What `measure` and `target` know. A subclass may add terms.
  static constexpr std::array<std::string_view, 8> kObservationTerms{
      "base_ang_vel", "projected_gravity", "joint_pos", "joint_vel",
      "joint_target", "last_action",       "command",   "gait_phase"};
  static constexpr std::string_view kActionTerm = "joint_position";

  // Reads an export, and checks its test vectors.
  explicit Policy(const std::filesystem::path& folder);
  virtual ~Policy() = default;

  // Starts an episode: no history, hidden state or last action, and the gait clock at 0.
  void reset();
  // Call it every control_dt. Returns each joint's target; one with no action keeps default_pos.
  // Throws if an action is not finite.
  Numbers step(const Measurements& now);
  // Makes a running `step` throw. Any thread may call it.
  void cancel() { network_.cancel(); }

  const Description description;

 protected:
  // One frame of an observation, before its clip and scale.
  virtual Numbers measure(const Observation& observation, const Measurements& now) const;
  virtual double target(const Action& action, double value) const;

  Numbers targets_;  // before target_limits
  size_t steps_ = 0;

 private:
  Floats observe(const Measurements& now);
  Numbers gait_phase(const Observation& observation, const Vector& command) const;

  Network network_;
  Floats last_action_;
  std::vector<Floats> histories_;
};

}  // namespace deploy
