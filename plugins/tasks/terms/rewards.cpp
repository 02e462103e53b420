// Terms that are weighted and summed into the reward, or reported as scores.
#include <algorithm>
#include <utility>

#include "contact_groups.hpp"
#include "frame.hpp"
#include "ground.hpp"

namespace tandem::tasks {
namespace {

// |target - v|^2 for the planar velocity v in the frame's axes, as a function of the environment.
// `target_of(env, command)` points to the target's x and y.
template <class Target>
auto linear_tracking(const Setup& setup, Target target_of) {
  const Frame frame(setup);
  const int command = setup.command("velocity", 3).column;
  return [=](const Env& env) {
    const float* target = target_of(env, env.commands() + command);
    const Vector velocity = frame.linear_velocity(env);
    return square(target[0] - velocity[0]) + square(target[1] - velocity[1]);
  };
}

auto linear_tracking(const Setup& setup) {
  return linear_tracking(setup, [](const Env& /*env*/, const float* command) { return command; });
}

// The squared error of the yaw rate, as a function of the environment.
auto yaw_tracking(const Setup& setup) {
  const Frame frame(setup);
  const int command = setup.command("velocity", 3).column;
  return [=](const Env& env) {
    return square(env.commands()[command + 2] - frame.angular_velocity(env)[2]);
  };
}

// exp(-error^2 / sigma).
template <class SquaredError>
Term exponential_kernel(const Setup& setup, SquaredError squared_error) {
  const double sigma = setup.number("sigma", 0.25, sdk::kPositive);
  return scalar_term([=](const Env& env) { return std::exp(-squared_error(env) / sigma); });
}

template <class SquaredError>
Term error_norm(SquaredError squared_error) {
  return scalar_term([=](const Env& env) { return std::sqrt(squared_error(env)); });
}

// With "acceleration", the target is rate-limited: it starts at the velocity at the reset, and
// moves toward the command by at most acceleration * dt a step. A step in the target rewards
// braking so hard that the robot tips over.
Term track_lin(const Setup& setup) {
  const double max_change =
      setup.number("acceleration", 0, sdk::kNotNegative) * setup.robot().control_dt;
  if (max_change == 0) return exponential_kernel(setup, linear_tracking(setup));
  const auto advance_target = [=](const Env& env, const float* command) {
    float* target = env.state(2);
    const double gap = std::hypot(command[0] - target[0], command[1] - target[1]);
    const double fraction = max_change / std::max(gap, max_change);
    for (int i = 0; i < 2; ++i)
      target[i] += static_cast<float>(fraction * (command[i] - target[i]));
    return target;
  };
  Term term = exponential_kernel(setup, linear_tracking(setup, advance_target));
  term.state_width = 2;
  term.reset = for_each_env([frame = Frame(setup)](const Env& env) {
    std::copy_n(frame.linear_velocity(env).begin(), 2, env.state(2));
  });
  return term;
}

Term track_yaw(const Setup& setup) { return exponential_kernel(setup, yaw_tracking(setup)); }
Term linear_error(const Setup& setup) { return error_norm(linear_tracking(setup)); }
Term yaw_error(const Setup& setup) { return error_norm(yaw_tracking(setup)); }

Term lin_vel_z(const Setup& setup) {
  const Frame frame(setup);
  return scalar_term([=](const Env& env) { return square(frame.linear_velocity(env)[2]); });
}

Term ang_vel_xy(const Setup& setup) {
  const Frame frame(setup);
  return scalar_term([=](const Env& env) {
    const Vector omega = frame.angular_velocity(env);
    return square(omega[0]) + square(omega[1]);
  });
}

// sin^2(tilt), which is the squared x and y of the projected gravity.
Term orientation(const Setup& setup) {
  const Frame frame(setup);
  return scalar_term(
      [=](const Env& env) { return 1 - square(uprightness(frame.quaternion(env))); });
}

Term base_height(const Setup& setup) {
  const Frame frame(setup);
  const double target = setup.number("target", kRequired);
  const Ground ground(setup);
  return scalar_term(
      [=](const Env& env) { return square(ground.clearance(frame.position(env)) - target); });
}

Term action_rate(const Setup& setup) {
  return sum_of(setup.action_width(), [](const Env& env, int i) {
    return square(env.action()[i] - env.previous_action()[i]);
  });
}

// |a_t - 2 a_(t-1) + a_(t-2)|^2. The state is the previous change of the action.
Term action_smoothness(const Setup& setup) {
  const int width = setup.action_width();
  Term term = sum_of(width, [=](const Env& env, int i) {
    const float change = env.action()[i] - env.previous_action()[i];
    return square(change - std::exchange(env.state(width)[i], change));
  });
  term.state_width = width;
  term.reset = for_each_env([=](const Env& env) { std::fill_n(env.state(width), width, 0.0F); });
  return term;
}

Term pose(const Setup& setup) {
  const TandemRobot& robot = setup.joints();
  return sum_of(robot.joint_count, [robot](const Env& env, int i) {
    return std::abs(env.qpos()[robot.qpos[i]] - robot.default_pos[i]);
  });
}

Term pose_squared(const Setup& setup) {
  const TandemRobot& robot = setup.joints();
  const Numbers weights = setup.per_joint("joint_weights", robot, 1, sdk::kNotNegative);
  return sum_of(robot.joint_count, [robot, weights](const Env& env, int i) {
    return weights[i] * square(env.qpos()[robot.qpos[i]] - robot.default_pos[i]);
  });
}

Term joint_limit(const Setup& setup) {
  const TandemRobot& robot = setup.joints();
  return sum_of(robot.joint_count, [robot, &model = setup.model()](const Env& env, int i) {
    const Bounds limits = joint_limits(model, robot, i);
    const double position = env.qpos()[robot.qpos[i]];
    return square(position - std::clamp(position, limits.low, limits.high));
  });
}

// The distance outside the range, once that is shrunk about its middle.
Term soft_joint_limit(const Setup& setup) {
  const TandemRobot& robot = setup.joints();
  const double factor = setup.number("factor", 0.9, sdk::kFraction);
  return sum_of(robot.joint_count, [=, &model = setup.model()](const Env& env, int i) {
    const auto [low, high] = joint_limits(model, robot, i);
    if (std::isinf(high - low)) return 0.0;
    return std::max(
        0.0, std::abs(env.qpos()[robot.qpos[i]] - (low + high) / 2) - factor * (high - low) / 2);
  });
}

Term torque(const Setup& setup) {
  const TandemRobot& robot = setup.driven_joints();
  return sum_of(robot.joint_count, [robot](const Env& env, int i) {
    return square(env.forces()[robot.actuators[i]]);
  });
}

Term touching(const Setup& setup) {
  const ContactGroups groups(setup, "geoms");
  return sum_of(groups.size(),
                [groups](const Env& env, int i) { return groups.touches(env, i) ? 1 : 0; });
}

Term alive(const Setup& /*setup*/) {
  return scalar_term([](const Env& /*env*/) { return 1; });
}

Term failure(const Setup& /*setup*/) {
  return scalar_term([](const Env& env) { return env.end() == TANDEM_END_TERMINATED; });
}

}  // namespace

Makers rewards() {
  return {{"track_lin", track_lin},
          {"track_yaw", track_yaw},
          {"linear_error", linear_error},
          {"yaw_error", yaw_error},
          {"lin_vel_z", lin_vel_z},
          {"ang_vel_xy", ang_vel_xy},
          {"orientation", orientation},
          {"base_height", base_height},
          {"action_rate", action_rate},
          {"action_smoothness", action_smoothness},
          {"pose", pose},
          {"pose_squared", pose_squared},
          {"joint_limit", joint_limit},
          {"soft_joint_limit", soft_joint_limit},
          {"torque", torque},
          {"touching", touching},
          {"alive", alive},
          {"failure", failure}};
}

}  // namespace tandem::tasks
