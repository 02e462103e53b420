// Terms that are weighted and summed into the reward, or reported as scores.
#include "frame.hpp"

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

Term track_lin(const Setup& setup) { return closeness(setup, linear_tracking(setup)); }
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
  return scalar_term([=](const Env& env) { return square(frame.position(env)[2] - target); });
}

// The sum over i < count of part(env, i), times `factor`.
template <class Part>
Term sum_of(int count, Part part, double factor = 1) {
  return scalar_term([=](const Env& env) {
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += part(env, i);
    return sum * factor;
  });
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

Term torque(const Setup& setup) {
  const TandemRobot& robot = setup.robot();
  return sum_of(robot.joint_count, [robot](const Env& env, int i) {
    return square(env.forces()[robot.actuators[i]]);
  });
}

Term alive(const Setup& /*setup*/) {
  return scalar_term([](const Env& /*env*/) { return 1; });
}

Term failure(const Setup& /*setup*/) {
  return scalar_term([](const Env& env) { return env.end() == TANDEM_END_TERMINATED; });
}

// Whether the gait clock wants foot i on the ground, as a function of the environment and i.
auto stance(const Setup& setup, size_t feet) {
  const int clock = setup.command("gait", 1).column;
  const Numbers offsets = setup.numbers("offsets", kRequired, feet);
  const double share = setup.number("stance", 0.6, sdk::kFraction);
  return [=](const Env& env, int foot) {
    const double cycles = env.commands()[clock] + offsets[foot];
    return cycles - std::floor(cycles) < share;
  };
}

Term gait_contact(const Setup& setup) {
  std::vector<int> contacts = setup.objects("feet", TANDEM_OBJECT_GEOM);
  const std::string ground = setup.text("ground", "");
  const int other = ground.empty() ? -1 : setup.object("ground", TANDEM_OBJECT_GEOM, ground);
  for (int& foot : contacts) foot = setup.contact(foot, other) + TANDEM_CONTACT_COUNT;
  const auto stands = stance(setup, contacts.size());
  const auto agrees = [=](const Env& env, int i) {
    return (env.contacts()[contacts[i]] > 0) == stands(env, i) ? 1 : 0;
  };
  const int feet = static_cast<int>(contacts.size());
  return sum_of(feet, agrees, 1.0 / feet);
}

Term gait_swing(const Setup& setup) {
  std::vector<int> heights;
  for (const std::string& foot : setup.texts("feet", kRequired)) {
    heights.push_back(setup.frame("feet", foot) + TANDEM_FRAME_POSITION + 2);
  }
  if (heights.empty()) setup.reject("feet", "is empty; list at least one name");
  const auto stands = stance(setup, heights.size());
  const double target = setup.number("height", kRequired);
  const double sigma = setup.number("sigma", 0.01, sdk::kPositive);
  const auto lifted = [=](const Env& env, int i) {
    return stands(env, i) ? 0 : std::exp(-square(env.frames()[heights[i]] - target) / sigma);
  };
  const int feet = static_cast<int>(heights.size());
  return sum_of(feet, lifted, 1.0 / feet);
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
          {"torque", torque},
          {"alive", alive},
          {"failure", failure},
          {"gait_contact", gait_contact},
          {"gait_swing", gait_swing}};
}

}  // namespace tandem::tasks
