// Terms that turn a policy's output into controls.
#include "terms.hpp"

namespace tandem::tasks {
namespace {

Term joint_position(const Setup& setup) {
  const TandemRobot& robot = setup.robot();
  const Numbers scale = setup.numbers("scale", Numbers(robot.joint_count, 0.25), robot.joint_count);
  setup.publish("action_scale", scale);
  const auto set_targets = [robot, scale](const Env& env) {
    for (int i = 0; i < robot.joint_count; ++i) {
      env.ctrl()[robot.actuators[i]] = robot.default_pos[i] + scale[i] * env.action()[i];
    }
  };
  const Mirror mirror = setup.joint_mirror();
  const auto is_even = [&](double left, double right) { return std::abs(left - right) < 1e-6; };
  bool symmetric = true;
  for (size_t i = 0; i < mirror.source.size(); ++i) {
    const int twin = mirror.source[i];
    symmetric = symmetric && is_even(scale[i], scale[twin]) &&
                is_even(robot.default_pos[i], mirror.sign[i] * robot.default_pos[twin]);
  }
  return {.width = robot.joint_count,
          .run = for_each_env(set_targets),
          .mirror = symmetric ? mirror : Mirror{}};
}

}  // namespace

Makers actions() { return {{"joint_position", joint_position}}; }

}  // namespace tandem::tasks
