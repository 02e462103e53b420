#include "controller/monitor.hpp"

#include <fmt/core.h>

namespace deploy {

void Monitor::receive(const LowState& state, double now) {
  if (!state.has_valid_crc && !settings_.ignores_crc) {
    ++wrong_crcs_;
    return;
  }
  if (has_state() && state.tick == state_.tick) {
    ++repeats_;
  } else {
    fresh_at_ = now;
    wrong_crcs_ = repeats_ = 0;
  }
  state_ = state;
}

uint8_t Monitor::mode_machine() const {
  return state_.mode_machine != 0 ? state_.mode_machine : settings_.mode_machine;
}

std::string Monitor::fault(double now) const {
  for (const std::string& problem : {conflict(now), staleness(now), invalid_value()}) {
    if (!problem.empty()) return problem;
  }
  const double tilt = tilt_of(state_.orientation);
  if (tilt <= settings_.max_tilt) return "";
  return fmt::format("tilt of {:.2f} rad, over --max-tilt {}", tilt, settings_.max_tilt);
}

std::string Monitor::conflict(double now) const {
  if (now - other_sender_at_ <= settings_.listen_seconds) {
    return "another program is sending on rt/lowcmd; stop it, or release the robot's built-in "
           "motion service";
  }
  if (mode_machine() == settings_.mode_machine) return "";
  return fmt::format(
      "the robot's mode_machine is {0}, not the {1} of a {2}; if it does have the policy's joints, "
      "give --mode-machine {0}",
      mode_machine(), settings_.mode_machine, robot_.name);
}

std::string Monitor::staleness(double now) const {
  if (now - fresh_at_ <= settings_.state_timeout) return "";
  std::string problem = has_state()
                            ? fmt::format("stale state, {:.3f} s old, over --state-timeout {}",
                                          now - fresh_at_, settings_.state_timeout)
                            : fmt::format("no state from a {} on rt/lowstate", robot_.name);
  if (wrong_crcs_ > 0) problem += fmt::format(" ({} messages had a wrong CRC)", wrong_crcs_);
  if (repeats_ > 0) problem += fmt::format(" ({} messages had the same tick)", repeats_);
  return problem;
}

std::string Monitor::invalid_value() const {
  // A sum of floats, taken in doubles, is finite exactly if each of them is.
  for (const Motor& motor : robot_.motors) {
    if (!std::isfinite(state_.motors[motor.index].q + state_.motors[motor.index].dq))
      return "NaN or infinity in the state of " + motor.joint;
  }
  const auto [w, x, y, z] = state_.orientation;
  const double length = std::sqrt(w * w + x * x + y * y + z * z);
  const Vector& gyroscope = state_.angular_velocity;
  if (!std::isfinite(length + gyroscope[0] + gyroscope[1] + gyroscope[2]))
    return "NaN or infinity in the state of the IMU";
  if (std::abs(length - 1) > 0.1) return fmt::format("the IMU's quaternion has length {}", length);
  const Remote& remote = state_.remote;
  if (!std::isfinite(double{remote.lx} + remote.ly + remote.rx))
    return "NaN or infinity in the state of the remote";
  return "";
}

}  // namespace deploy
