// Terms that turn a policy's output into controls.
#include <algorithm>

#include "motion_columns.hpp"
#include "terms.hpp"

namespace tandem::tasks {
namespace {

// The joints' mirror, if the scales and the default pose are symmetric under it.
Mirror mirror_if_symmetric(const Setup& setup, const Numbers& scale) {
  const double* pose = setup.robot().default_pos;
  Mirror mirror = setup.joint_mirror();
  const auto is_close = [](double left, double right) { return std::abs(left - right) < 1e-6; };
  for (size_t i = 0; i < mirror.source.size(); ++i) {
    const int mirrored = mirror.source[i];
    if (!is_close(scale[i], scale[mirrored]) || !is_close(pose[i], mirror.sign[i] * pose[mirrored]))
      return {};
  }
  return mirror;
}

// `target(env, i, previous target, action, scale)` gives joint i's position target.
template <class Target>
Term servo_action(const Setup& setup, double default_scale, Target target) {
  const TandemRobot& robot = setup.robot();
  const Numbers scale =
      setup.numbers("scale", Numbers(robot.joint_count, default_scale), robot.joint_count);
  setup.publish("action_scale", scale);
  if (std::count(scale.begin(), scale.end(), 0.0) == robot.joint_count) {
    setup.warn("scale", "is 0, so actions have no effect; give a scale such as 0.25");
  }
  const auto set_targets = [=](const Env& env) {
    for (int i = 0; i < robot.joint_count; ++i) {
      double& control = env.ctrl()[robot.actuators[i]];
      control = target(env, i, control, env.action()[i], scale[i]);
    }
  };
  return {.width = robot.joint_count,
          .run = for_each_env(set_targets),
          .mirror = mirror_if_symmetric(setup, scale)};
}

Term joint_position(const Setup& setup) {
  const double* pose = setup.robot().default_pos;
  return servo_action(setup, 0.25,
                      [pose](const Env& /*env*/, int i, double /*previous*/, double action,
                             double scale) { return pose[i] + scale * action; });
}

Term joint_residual(const Setup& setup) {
  const double* pose = setup.robot().default_pos;
  const int reference = motion_command(setup).column + kJoints;
  return servo_action(setup, 0.25,
                      [=](const Env& env, int i, double /*previous*/, double action, double scale) {
                        return pose[i] + env.commands()[reference + i] + scale * action;
                      });
}

Term joint_increment(const Setup& setup) {
  static constexpr double kClip = 1;
  setup.publish("action_clip", kClip);
  return servo_action(setup, 0.04,
                      [&model = setup.model(), &robot = setup.robot()](
                          const Env& /*env*/, int i, double previous, double action, double scale) {
                        const Bounds limits = joint_limits(model, robot, i);
                        return std::clamp(previous + scale * std::clamp(action, -kClip, kClip),
                                          limits.low, limits.high);
                      });
}

}  // namespace

Makers actions() {
  return {{"joint_position", joint_position},
          {"joint_residual", joint_residual},
          {"joint_increment", joint_increment}};
}

}  // namespace tandem::tasks
