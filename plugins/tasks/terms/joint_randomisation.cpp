// Events that draw the parameters of joints, and the errors of their motors, for each episode.
#include <algorithm>

#include "randomisation.hpp"

namespace tandem::tasks {
namespace {

// A field of each of the joints that has it. `key` is the setting that scales it.
Randomisation joint_randomisation(const Setup& setup, const TandemRobot& robot, TandemField field,
                                  const char* key, Bounds add, const std::string& remedy) {
  const bool is_gain = field == TANDEM_FIELD_KP || field == TANDEM_FIELD_KD;
  Randomisation randomisation{.scale = setup.interval(key, kOne, sdk::kNotNegative), .add = add};
  std::string zeros;
  for (int i = 0; i < robot.joint_count; ++i) {
    if (field == TANDEM_FIELD_KP && robot.drives[i] != TANDEM_DRIVE_POSITION) continue;
    const int column = setup.parameter(field, (is_gain ? robot.actuators : robot.joints)[i]);
    randomisation.targets.push_back({column});
    if (setup.parameter_range(column)[1] > 0) continue;
    zeros.append(zeros.empty() ? "" : ", ").append(setup.model().joints.names[robot.joints[i]]);
  }
  if (randomisation.only_scales() && randomisation.targets.empty()) {
    setup.warn(key, "has no effect, since no action drives a position; remove it");
  } else if (randomisation.only_scales() && !zeros.empty()) {
    setup.warn(key, "has no effect on " + zeros + ", where it multiplies 0; " + remedy);
  }
  return randomisation;
}

// With "each_joint", every target has a draw of its own.
Term randomise_joints(const Setup& setup, const std::vector<Randomisation>& shared) {
  if (!setup.flag("each_joint", false)) return randomise(setup, shared);
  std::vector<Randomisation> separate;
  for (const auto& [targets, scale, add] : shared) {
    for (const Randomisation::Target target : targets) separate.push_back({{target}, scale, add});
  }
  return randomise(setup, separate);
}

Term gains(const Setup& setup) {
  const TandemRobot& robot = setup.driven_joints();
  return randomise_joints(
      setup,
      {joint_randomisation(setup, robot, TANDEM_FIELD_KP, "kp", {0, 0}, "set task.robot.kp"),
       joint_randomisation(setup, robot, TANDEM_FIELD_KD, "kd", {0, 0}, "set task.robot.kd")});
}

Term armature(const Setup& setup) {
  const Bounds add = setup.interval("add", kZero, sdk::kNotNegative);
  return randomise_joints(setup, {joint_randomisation(setup, setup.joints(), TANDEM_FIELD_ARMATURE,
                                                      "scale", add, "use \"add\"")});
}

// The friction loss or the damping. "add_share" is in shares of `unit_of(actuator)`.
template <class Unit>
Term passive_force(const Setup& setup, TandemField field, Unit unit_of) {
  const TandemRobot& robot = setup.joints();
  const Bounds add = setup.interval("add", kZero, sdk::kNotNegative);
  const Bounds share = setup.interval("add_share", kZero, sdk::kNotNegative);
  if (add.high > 0 && share.high > 0) {
    setup.reject("add_share", R"(cannot go with "add"; remove one, or set it to null)");
  }
  Randomisation randomisation = joint_randomisation(setup, robot, field, "scale",
                                                    share.high > 0 ? share : add, "use \"add\"");
  std::string without;
  for (int i = 0; share.high > 0 && i < robot.joint_count; ++i) {
    const double unit = robot.actuators[i] >= 0 ? unit_of(ptrdiff_t{robot.actuators[i]}) : 0;
    randomisation.targets[i].weight = std::isfinite(unit) ? unit : 0;
    if (randomisation.targets[i].weight > 0) continue;
    without.append(without.empty() ? "" : ", ").append(setup.model().joints.names[robot.joints[i]]);
  }
  if (!without.empty()) {
    setup.warn("add_share", "has no effect on " + without +
                                ", where there is nothing to take a share of; use \"add\"");
  }
  return randomise_joints(setup, {randomisation});
}

Term joint_friction(const Setup& setup) {
  const double* limits = setup.model().servo_torque_range;
  return passive_force(setup, TANDEM_FIELD_FRICTION_LOSS, [=](ptrdiff_t actuator) {
    return limits != nullptr ? limits[2 * actuator + 1] : 0;
  });
}

Term joint_damping(const Setup& setup) {
  return passive_force(setup, TANDEM_FIELD_DAMPING, [&](ptrdiff_t actuator) {
    const std::span<double, 2> kd =
        setup.parameter_range(setup.parameter(TANDEM_FIELD_KD, static_cast<int>(actuator)));
    return (kd[0] + kd[1]) / 2;
  });
}

// Each motor gives this many times the torque that is asked of it, and has limits to match.
Term strength(const Setup& setup) {
  struct Motor {
    int column;
    Randomisation gains;
  };
  const TandemRobot& robot = setup.driven_joints();
  const Bounds scale = setup.interval("scale", kRequired, sdk::kPositive);
  std::vector<Motor> motors;
  for (int i = 0; i < robot.joint_count; ++i) {
    const int actuator = robot.actuators[i];
    Randomisation gains{{{setup.parameter(TANDEM_FIELD_KD, actuator)}}, scale};
    if (robot.drives[i] == TANDEM_DRIVE_POSITION) {
      gains.targets.push_back({setup.parameter(TANDEM_FIELD_KP, actuator)});
    }
    widen_ranges(setup, gains);
    motors.push_back({setup.motor(actuator) + TANDEM_MOTOR_STRENGTH, gains});
  }
  return {.reset = for_each_env([=](const Env& env) {
            sdk::Random random = env.random();
            for (const Motor& motor : motors) {
              const double factor = std::lerp(1.0, draw(random, scale), env.randomisation_share());
              env.motors()[motor.column] *= factor;
              for (const auto& gain : motor.gains.targets) env.parameters()[gain.column] *= factor;
            }
          })};
}

Term encoder_bias(const Setup& setup) {
  const TandemRobot& robot = setup.driven_joints();
  const Bounds add = setup.interval("add", kRequired);
  std::vector<int> columns;
  for (const int actuator : std::span(robot.actuators, robot.joint_count)) {
    columns.push_back(setup.motor(actuator) + TANDEM_MOTOR_ENCODER_BIAS);
  }
  return {.reset = for_each_env([=](const Env& env) {
            sdk::Random random = env.random();
            for (const int column : columns)
              env.motors()[column] += env.randomisation_share() * draw(random, add);
          })};
}

}  // namespace

MakersByKind joint_randomisation_terms() {
  return {{"event",
           {{"gains", gains},
            {"armature", armature},
            {"joint_friction", joint_friction},
            {"joint_damping", joint_damping},
            {"strength", strength},
            {"encoder_bias", encoder_bias}}}};
}

}  // namespace tandem::tasks
