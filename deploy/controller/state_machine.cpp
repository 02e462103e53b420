#include "controller/state_machine.hpp"

#include <fmt/core.h>

#include <utility>

#include "unitree/pacer.hpp"

namespace deploy {
namespace {

constexpr double kPassiveKd = 3;

// Exactly 0 within the dead band, and from there linear up to each end of the range.
double scale_stick(double stick, double dead_band, const Range& range) {
  const double share = std::clamp((std::abs(stick) - dead_band) / (1 - dead_band), 0.0, 1.0);
  return share * (stick > 0 ? range.high : range.low);
}

}  // namespace

StateMachine::StateMachine(const RobotModel& robot, Policy& policy, const Settings& settings,
                           const Monitor& monitor, Log& log)
    : robot_(robot),
      policy_(policy),
      description_(policy.description),
      settings_(settings),
      monitor_(monitor),
      log_(log),
      passive_buttons_(parse_buttons(kPassiveButtons)),
      stand_buttons_(parse_buttons(robot.stand_buttons)),
      policy_buttons_(parse_buttons(robot.policy_buttons)) {
  for (const std::string& joint : description_.joints) motors_.push_back(robot.find(joint));
  for (const Observation& observation : description_.observations) {
    if (observation.term == "command")
      std::copy_n(observation.ranges.begin(), 3, command_ranges_.begin());
  }
}

void StateMachine::check(double now) {
  // What is held when the states resume is not a press.
  if (!monitor_.staleness(now).empty()) previous_remote_.buttons = kAllButtons;
  if (state_ == State::kPassive) return;
  if (const std::string fault = monitor_.fault(now); !fault.empty()) go_passive(fault);
}

void StateMachine::react(double now) {
  check(now);
  const Remote& remote = monitor_.state().remote;
  const Remote previous = std::exchange(previous_remote_, remote);
  const auto is_pressed = [&](Buttons all) { return remote.holds(all) && !previous.holds(all); };
  if (remote.holds(passive_buttons_)) {
    go_passive(kPassiveButtons);
  } else if (state_ == State::kPassive && is_pressed(stand_buttons_)) {
    start_standing(now);
  } else if (state_ == State::kStand && is_pressed(policy_buttons_)) {
    start_policy(now);
  }
}

LowCommand StateMachine::command(double now) {
  if (state_ == State::kPolicy) run_policy(now);
  if (state_ == State::kStand && !has_stood_ && now - stand_began_at_ >= settings_.stand_seconds) {
    has_stood_ = true;
    log_.print(fmt::format("stand: ready; press {} for the policy", robot_.policy_buttons));
  }

  LowCommand command{.mode_machine = monitor_.mode_machine()};
  for (size_t i = 0; i < motors_.size(); ++i) {
    const Motor& motor = *motors_[i];
    MotorCommand& sent = command.motors[motor.index].emplace();
    if (state_ == State::kPassive) {
      // A NaN would reach the torque even with kp 0.
      const double measured = monitor_.state().motors[motor.index].q;
      sent = {.q = std::isfinite(measured) ? measured : 0, .kd = kPassiveKd};
    } else if (targets_.empty()) {
      sent = {.q = stand_target(i, now), .kp = motor.stand_kp, .kd = motor.stand_kd};
    } else {
      sent = {.q = targets_[i], .kp = description_.kp[i], .kd = description_.kd[i]};
    }
  }
  return command;
}

void StateMachine::go_passive(const std::string& cause) {
  if (state_ != State::kPassive) enter(State::kPassive, cause);
}

void StateMachine::enter(State state, const std::string& cause) {
  static constexpr std::array kNames{"passive", "stand", "policy"};
  log_.print(fmt::format("{} -> {}: {}", kNames[static_cast<size_t>(state_)],
                         kNames[static_cast<size_t>(state)], cause));
  state_ = state;
  targets_.clear();
}

void StateMachine::start_standing(double now) {
  if (const std::string fault = monitor_.fault(now); !fault.empty()) {
    log_.print("stays in passive: " + fault);
    return;
  }
  stand_began_at_ = now;
  stand_from_ = measure().position;
  has_stood_ = false;
  enter(State::kStand, robot_.stand_buttons);
}

void StateMachine::start_policy(double now) {
  if (!has_stood_) {
    log_.print("stays in stand: the robot is still rising");
  } else if (is_inferring()) {
    log_.print("stays in stand: an earlier inference is still running");
  } else {
    result_ = {};
    next_inference_at_ = now;
    overrun_ = 0;
    enter(State::kPolicy, robot_.policy_buttons);
  }
}

bool StateMachine::is_inferring() const {
  return result_.valid() && result_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void StateMachine::run_policy(double now) {
  if (result_.valid()) {
    const double elapsed = overrun_ + now - inference_began_at_;
    if (elapsed > settings_.inference_timeout) {
      return go_passive(
          fmt::format("late inference, over --inference-timeout {}", settings_.inference_timeout));
    }
    if (is_inferring()) return;
    overrun_ = std::max(0.0, elapsed - description_.control_dt);
    try {
      targets_ = result_.get();
    } catch (const std::exception& error) {
      return go_passive(error.what());
    }
  }
  // The nearest period of the link, so that jitter does not move a step to the next one.
  if (now < next_inference_at_ - kLinkPeriod / 2) return;
  const auto step = std::make_shared<std::packaged_task<Numbers()>>(
      [&policy = policy_, measurements = measure(), is_first = targets_.empty()] {
        if (is_first) policy.reset();
        return policy.step(measurements);
      });
  result_ = step->get_future();
  inference_.post([step] { (*step)(); });
  inference_began_at_ = now;
  // After a delay, steps do not bunch up to make up for it.
  const double period = description_.control_dt;
  next_inference_at_ = std::max(next_inference_at_ + period, now + period / 2);
}

Measurements StateMachine::measure() const {
  const LowState& state = monitor_.state();
  Measurements now{{}, {}, state.orientation, state.angular_velocity, {}};
  for (const Motor* motor : motors_) {
    now.position.push_back(state.motors[motor->index].q);
    now.velocity.push_back(state.motors[motor->index].dq);
  }
  const Vector sticks{state.remote.ly, -state.remote.lx, -state.remote.rx};
  for (size_t i = 0; i < sticks.size(); ++i)
    now.command[i] = scale_stick(sticks[i], settings_.dead_band, command_ranges_[i]);
  return now;
}

// Linear ramps from where the joint was to the policy's default pose.
double StateMachine::stand_target(size_t joint, double now) const {
  const double share = std::min((now - stand_began_at_) / settings_.stand_seconds, 1.0);
  const double from = stand_from_[joint];
  const double to = description_.default_pos[joint];
  if (!robot_.crouches) return std::lerp(from, to, share);
  const double crouched = motors_[joint]->crouched;
  return share < 0.5 ? std::lerp(from, crouched, 2 * share)
                     : std::lerp(crouched, to, 2 * share - 1);
}

}  // namespace deploy
