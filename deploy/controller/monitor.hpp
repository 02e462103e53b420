// Keeps the robot's newest state, and says what is wrong with it. Times are in seconds.
#pragma once

#include <cmath>

#include "controller/settings.hpp"

namespace deploy {

class Monitor {
 public:
  Monitor(const RobotModel& robot, const Settings& settings) : robot_(robot), settings_(settings) {}

  // Drops a message with a wrong CRC.
  void receive(const LowState& state, double now);
  void hear_other_sender(double now) { other_sender_at_ = now; }

  bool has_state() const { return std::isfinite(fresh_at_); }
  const LowState& state() const { return state_; }
  // What the commands must carry: the robot's own, unless that is 0.
  uint8_t mode_machine() const;

  // Each is empty if all is well. `fault` includes the other two.
  std::string fault(double now) const;
  // Why no command should be sent to this robot at all.
  std::string conflict(double now) const;
  std::string staleness(double now) const;

 private:
  std::string invalid_value() const;

  const RobotModel& robot_;
  const Settings& settings_;
  LowState state_;
  double fresh_at_ = -HUGE_VAL, other_sender_at_ = -HUGE_VAL;
  size_t wrong_crcs_ = 0, repeats_ = 0;  // since fresh_at_
};

}  // namespace deploy
