// Terms that turn a policy's output into controls.
#include <algorithm>

#include "motion_columns.hpp"
#include "terms.hpp"

namespace tandem::tasks {
namespace {

// The joints' mirror, if the scales and the default pose are symmetric under it.
Mirror mirror_if_symmetric(const TandemRobot& robot, const Numbers& scale) {
  const double* pose = robot.default_pos;
  Mirror mirror = Setup::joint_mirror(robot);
  const auto is_close = [](double left, double right) { return std::abs(left - right) < 1e-6; };
  for (size_t i = 0; i < mirror.source.size(); ++i) {
    const int mirrored = mirror.source[i];
    if (!is_close(scale[i], scale[mirrored]) || !is_close(pose[i], mirror.sign[i] * pose[mirrored]))
      return {};
  }
  return mirror;
}

// `control(env, i, previous control, action, scale)` gives the control of the i-th of the joints.
template <class Control>
Term joint_action(const Setup& setup, const TandemRobot& robot, double default_scale,
                  Control control) {
  const Numbers scale = setup.per_joint("scale", robot, default_scale);
  setup.publish("action_scale", scale);
  if (std::count(scale.begin(), scale.end(), 0.0) == robot.joint_count) {
    setup.warn("scale", "is 0, so actions have no effect; give a scale such as 0.25");
  }
  const auto set_controls = [=](const Env& env) {
    for (int i = 0; i < robot.joint_count; ++i) {
      double& ctrl = env.ctrl()[robot.actuators[i]];
      ctrl = control(env, i, ctrl, env.action()[i], scale[i]);
    }
  };
  return {.width = robot.joint_count,
          .run = for_each_env(set_controls),
          .mirror = mirror_if_symmetric(robot, scale)};
}

Term joint_position(const Setup& setup) {
  const TandemRobot& robot = setup.drive(TANDEM_DRIVE_POSITION);
  return joint_action(
      setup, robot, 0.25,
      [pose = robot.default_pos](const Env& /*env*/, int i, double /*previous*/, double action,
                                 double scale) { return pose[i] + scale * action; });
}

Term joint_residual(const Setup& setup) {
  const TandemRobot& robot = setup.drive(TANDEM_DRIVE_POSITION);
  const std::span all(setup.robot().joints, setup.robot().joint_count);
  const int first = motion_command(setup).column + kJoints;
  std::vector<ptrdiff_t> references;
  for (const int joint : std::span(robot.joints, robot.joint_count)) {
    references.push_back(first + (std::find(all.begin(), all.end(), joint) - all.begin()));
  }
  return joint_action(setup, robot, 0.25,
                      [=, pose = robot.default_pos](const Env& env, int i, double /*previous*/,
                                                    double action, double scale) {
                        return pose[i] + env.commands()[references[i]] + scale * action;
                      });
}

Term joint_increment(const Setup& setup) {
  static constexpr double kClip = 1;
  const TandemRobot& robot = setup.drive(TANDEM_DRIVE_POSITION);
  setup.publish("action_clip", kClip);
  return joint_action(setup, robot, 0.04,
                      [&model = setup.model(), &robot](const Env& /*env*/, int i, double previous,
                                                       double action, double scale) {
                        const Bounds limits = joint_limits(model, robot, i);
                        return std::clamp(previous + scale * std::clamp(action, -kClip, kClip),
                                          limits.low, limits.high);
                      });
}

// The servo exerts ctrl - kd qdot, so ctrl = kd * target, with the episode's own kd.
Term joint_velocity(const Setup& setup) {
  const TandemRobot& robot = setup.drive(TANDEM_DRIVE_VELOCITY);
  std::vector<int> gains;
  for (const int actuator : std::span(robot.actuators, robot.joint_count)) {
    gains.push_back(setup.parameter(TANDEM_FIELD_KD, actuator));
  }
  return joint_action(
      setup, robot, 1,
      [gains, &robot](const Env& env, int i, double /*previous*/, double action, double scale) {
        const double* range = robot.velocity_range + ptrdiff_t{2} * i;
        return env.parameters()[gains[i]] * std::clamp(scale * action, range[0], range[1]);
      });
}

Term joint_torque(const Setup& setup) {
  return joint_action(setup, setup.drive(TANDEM_DRIVE_TORQUE), 1,
                      [](const Env& /*env*/, int /*i*/, double /*previous*/, double action,
                         double scale) { return scale * action; });
}

}  // namespace

Makers actions() {
  return {{"joint_position", joint_position},
          {"joint_residual", joint_residual},
          {"joint_increment", joint_increment},
          {"joint_velocity", joint_velocity},
          {"joint_torque", joint_torque}};
}

}  // namespace tandem::tasks
