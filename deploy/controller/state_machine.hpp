// The states passive, stand and policy, and the command that each sends. Times are in seconds.
#pragma once

#include <future>

#include "controller/log.hpp"
#include "controller/monitor.hpp"
#include "policy/policy.hpp"

namespace deploy {

constexpr const char* kPassiveButtons = "L2+B";

class StateMachine {
 public:
  StateMachine(const RobotModel& robot, Policy& policy, const Settings& settings,
               const Monitor& monitor, Log& log);
  ~StateMachine() { policy_.cancel(); }

  // Goes to passive if there is a fault.
  void check(double now);
  // Call it for each message that the monitor receives. It checks, and then follows the buttons.
  void react(double now);
  // Call it once in each period of the link.
  LowCommand command(double now);
  void go_passive(const std::string& cause);

 private:
  enum class State { kPassive, kStand, kPolicy };
  static constexpr Buttons kAllButtons = 0xFFFF;

  void enter(State state, const std::string& cause);
  void start_standing(double now);
  void start_policy(double now);
  bool is_inferring() const;
  void run_policy(double now);
  Measurements measure() const;
  double stand_target(size_t joint, double now) const;

  const RobotModel& robot_;
  Policy& policy_;  // only inference_ steps it
  const Description& description_;
  const Settings& settings_;
  const Monitor& monitor_;
  Log& log_;
  std::vector<const Motor*> motors_;  // in the order of the policy's joints, as are the positions
  std::array<Range, 3> command_ranges_{{{0, 0}, {0, 0}, {0, 0}}};
  const Buttons passive_buttons_, stand_buttons_, policy_buttons_;

  State state_ = State::kPassive;
  Remote previous_remote_{.buttons = kAllButtons};  // what is held at the start is not a press

  double stand_began_at_ = 0;
  Numbers stand_from_;
  bool has_stood_ = false;

  Worker inference_;
  std::future<Numbers> result_;
  double inference_began_at_ = 0, next_inference_at_ = 0;
  double overrun_ = 0;  // by how much the last inferences together exceeded their periods
  Numbers targets_;     // empty until the first inference since entering the policy state
};

}  // namespace deploy
