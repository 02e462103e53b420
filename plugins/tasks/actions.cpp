// Terms that turn a policy's output into controls.
#include <algorithm>

#include "motion_command.hpp"

namespace tandem::tasks {
namespace {

// Hands on each action some time late. The time is drawn for each episode, and a part of a step
// blends the two actions around it.
class Delay {
 public:
  explicit Delay(const Setup& setup) : actions_(setup.robot().joint_count) {
    constexpr double kMostSteps = 50;
    const double step = setup.robot().control_dt;
    const Bounds seconds = setup.interval("delay_seconds", Numbers{0, 0}, {0, kMostSteps * step});
    steps_ = {seconds.low / step, seconds.high / step};
    remembered_ = steps_.high > 0 ? static_cast<int>(steps_.high) + 2 : 0;
  }

  // The delay in steps, then the actions from the newest.
  int state_width() const { return remembered_ > 0 ? 1 + remembered_ * actions_ : 0; }

  void restart(const Env& env) const {
    if (remembered_ == 0) return;
    float* state = env.state(state_width());
    std::fill_n(state, state_width(), 0);
    *state = static_cast<float>(env.random().uniform(steps_.low, steps_.high));
  }

  // Calls `use(i, action)` for each action that arrives now.
  template <class Use>
  void pass(const Env& env, Use use) const {
    if (remembered_ == 0) {
      for (int i = 0; i < actions_; ++i) use(i, env.action()[i]);
      return;
    }
    float* state = env.state(state_width());
    std::shift_right(state + 1, state + state_width(), actions_);
    std::copy_n(env.action().data(), actions_, state + 1);
    const ptrdiff_t whole = std::min(static_cast<int>(*state), remembered_ - 2);
    const float* newer = state + 1 + whole * actions_;
    for (int i = 0; i < actions_; ++i) {
      use(i, std::lerp(newer[i], newer[actions_ + i], *state - static_cast<float>(whole)));
    }
  }

 private:
  int actions_, remembered_;
  Bounds steps_;
};

// The joints' mirror, if the scales and the default pose have it too.
Mirror mirror_if_even(const Setup& setup, const Numbers& scale) {
  const double* pose = setup.robot().default_pos;
  Mirror mirror = setup.joint_mirror();
  const auto is_even = [](double left, double right) { return std::abs(left - right) < 1e-6; };
  for (size_t i = 0; i < mirror.source.size(); ++i) {
    const int twin = mirror.source[i];
    if (!is_even(scale[i], scale[twin]) || !is_even(pose[i], mirror.sign[i] * pose[twin]))
      return {};
  }
  return mirror;
}

// `target(env, i, old target, action, scale)` gives joint i's new one.
template <class Target>
Term servo_action(const Setup& setup, double default_scale, Target target) {
  const TandemRobot& robot = setup.robot();
  const Numbers scale =
      setup.numbers("scale", Numbers(robot.joint_count, default_scale), robot.joint_count);
  setup.publish("action_scale", scale);
  const Delay delay(setup);
  const auto set_targets = [=](const Env& env) {
    delay.pass(env, [&](int i, double action) {
      double& control = env.ctrl()[robot.actuators[i]];
      control = target(env, i, control, action, scale[i]);
    });
  };
  return {.width = robot.joint_count,
          .state_width = delay.state_width(),
          .run = for_each_env(set_targets),
          .reset = for_each_env([delay](const Env& env) { delay.restart(env); }),
          .mirror = mirror_if_even(setup, scale)};
}

Term joint_position(const Setup& setup) {
  const double* pose = setup.robot().default_pos;
  return servo_action(
      setup, 0.25, [pose](const Env& /*env*/, int i, double /*old*/, double action, double scale) {
        return pose[i] + scale * action;
      });
}

Term joint_residual(const Setup& setup) {
  const double* pose = setup.robot().default_pos;
  const int reference = motion_command(setup).column + kJoints;
  return servo_action(setup, 0.25,
                      [=](const Env& env, int i, double /*old*/, double action, double scale) {
                        return pose[i] + env.commands()[reference + i] + scale * action;
                      });
}

Term joint_increment(const Setup& setup) {
  return servo_action(setup, 0.04,
                      [&model = setup.model(), &robot = setup.robot()](
                          const Env& /*env*/, int i, double old, double action, double scale) {
                        const Bounds limits = joint_limits(model, robot, i);
                        return std::clamp(old + scale * std::clamp(action, -1.0, 1.0), limits.low,
                                          limits.high);
                      });
}

}  // namespace

Makers actions() {
  return {{"joint_position", joint_position},
          {"joint_residual", joint_residual},
          {"joint_increment", joint_increment}};
}

}  // namespace tandem::tasks
