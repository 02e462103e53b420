// Terms that are weighted and summed into the reward, or reported as scores.
#include <algorithm>

#include "frame.hpp"
#include "ground.hpp"

namespace tandem::tasks {
namespace {

// The squared error of the planar velocity, as a function of the environment.
auto linear_tracking(const Setup& setup) {
  const Frame frame(setup);
  const int command = setup.command("velocity", 3).column;
  return [=](const Env& env) {
    const Vector velocity = frame.linear_velocity(env);
    const float* wanted = env.commands() + command;
    return square(wanted[0] - velocity[0]) + square(wanted[1] - velocity[1]);
  };
}

// Likewise for the yaw rate.
auto yaw_tracking(const Setup& setup) {
  const Frame frame(setup);
  const int command = setup.command("velocity", 3).column;
  return [=](const Env& env) {
    return square(env.commands()[command + 2] - frame.angular_velocity(env)[2]);
  };
}

template <class SquaredError>
Term closeness(const Setup& setup, SquaredError error) {
  const double sigma = setup.number("sigma", 0.25, sdk::kPositive);
  return scalar_term([=](const Env& env) { return std::exp(-error(env) / sigma); });
}

template <class SquaredError>
Term distance(SquaredError error) {
  return scalar_term([=](const Env& env) { return std::sqrt(error(env)); });
}

// With "acceleration", the target moves from the velocity at the reset toward the command at that
// rate. A target that jumps pays for braking so hard that the robot tips over.
Term track_lin(const Setup& setup) {
  const double most_change =
      setup.number("acceleration", 0, sdk::kNotNegative) * setup.robot().control_dt;
  if (most_change == 0) return closeness(setup, linear_tracking(setup));
  const Frame frame(setup);
  const int command = setup.command("velocity", 3).column;
  Term term = closeness(setup, [=](const Env& env) {
    const float* wanted = env.commands() + command;
    float* target = env.state(2);
    const double gap = std::hypot(wanted[0] - target[0], wanted[1] - target[1]);
    const double share = most_change / std::max(gap, most_change);
    for (int i = 0; i < 2; ++i) target[i] += static_cast<float>(share * (wanted[i] - target[i]));
    const Vector velocity = frame.linear_velocity(env);
    return square(target[0] - velocity[0]) + square(target[1] - velocity[1]);
  });
  term.state_width = 2;
  term.reset = for_each_env(
      [=](const Env& env) { std::copy_n(frame.linear_velocity(env).begin(), 2, env.state(2)); });
  return term;
}

Term track_yaw(const Setup& setup) { return closeness(setup, yaw_tracking(setup)); }
Term linear_error(const Setup& setup) { return distance(linear_tracking(setup)); }
Term yaw_error(const Setup& setup) { return distance(yaw_tracking(setup)); }

Term lin_vel_z(const Setup& setup) {
  const Frame frame(setup);
  return scalar_term([=](const Env& env) { return square(frame.linear_velocity(env)[2]); });
}

Term ang_vel_xy(const Setup& setup) {
  const Frame frame(setup);
  return scalar_term([=](const Env& env) {
    const Vector spin = frame.angular_velocity(env);
    return square(spin[0]) + square(spin[1]);
  });
}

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

Term pose(const Setup& setup) {
  const TandemRobot& robot = setup.robot();
  return sum_of(robot.joint_count, [robot](const Env& env, int i) {
    return std::abs(env.qpos()[robot.qpos[i]] - robot.default_pos[i]);
  });
}

Term pose_squared(const Setup& setup) {
  const TandemRobot& robot = setup.robot();
  const Numbers weights = setup.numbers("joint_weights", Numbers(robot.joint_count, 1),
                                        robot.joint_count, sdk::kNotNegative);
  return sum_of(robot.joint_count, [robot, weights](const Env& env, int i) {
    return weights[i] * square(env.qpos()[robot.qpos[i]] - robot.default_pos[i]);
  });
}

Term joint_limit(const Setup& setup) {
  const TandemRobot& robot = setup.robot();
  return sum_of(robot.joint_count, [robot, &model = setup.model()](const Env& env, int i) {
    const Bounds limits = joint_limits(model, robot, i);
    const double position = env.qpos()[robot.qpos[i]];
    return square(position - std::clamp(position, limits.low, limits.high));
  });
}

Term torque(const Setup& setup) {
  const TandemRobot& robot = setup.robot();
  return sum_of(robot.joint_count, [robot](const Env& env, int i) {
    return square(env.forces()[robot.actuators[i]]);
  });
}

Term touching(const Setup& setup) {
  std::vector<int> counts = setup.objects("geoms", TANDEM_OBJECT_GEOM);
  for (int& geom : counts) geom = setup.contact(geom, -1) + TANDEM_CONTACT_COUNT;
  return sum_of(static_cast<int>(counts.size()),
                [counts](const Env& env, int i) { return env.contacts()[counts[i]] > 0 ? 1 : 0; });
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
          {"pose", pose},
          {"pose_squared", pose_squared},
          {"joint_limit", joint_limit},
          {"torque", torque},
          {"touching", touching},
          {"alive", alive},
          {"failure", failure}};
}

}  // namespace tandem::tasks
