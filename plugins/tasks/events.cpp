// Terms that randomise an episode's start and physical parameters, and that disturb it.
#include <algorithm>
#include <array>

#include "rotation.hpp"
#include "terms.hpp"

namespace tandem::tasks {
namespace {

constexpr std::array kAxes{"x", "y", "z"};
const Numbers kZero{0, 0};
const Numbers kOne{1, 1};

double draw(sdk::Random& random, Bounds range) { return random.uniform(range.low, range.high); }

std::array<Bounds, 3> axis_ranges(const Setup& setup) {
  return {setup.interval(kAxes[0], kZero), setup.interval(kAxes[1], kZero),
          setup.interval(kAxes[2], kZero)};
}

Term reset_base(const Setup& setup) {
  const TandemRobot& robot = setup.free_base();
  const auto shift = axis_ranges(setup);
  const Bounds yaw = setup.interval("yaw", kZero);
  const Bounds linear = setup.interval("linear_velocity", kZero);
  const Bounds angular = setup.interval("angular_velocity", kZero);
  return {.reset = for_each_env([=](const Env& env) {
            sdk::Random random = env.random();
            double* pose = env.qpos() + robot.base_qpos;
            double* twist = env.qvel() + robot.base_qvel;
            for (int i = 0; i < 3; ++i) pose[i] += draw(random, shift[i]);
            turn_about_z(pose + 3, draw(random, yaw));
            for (int i = 0; i < 6; ++i) twist[i] += draw(random, i < 3 ? linear : angular);
          })};
}

Term reset_joints(const Setup& setup) {
  const TandemRobot& robot = setup.robot();
  const TandemModelInfo& model = setup.model();
  const Bounds position = setup.interval("position", kZero);
  const Bounds velocity = setup.interval("velocity", kZero);
  return {.reset = for_each_env([=](const Env& env) {
            sdk::Random random = env.random();
            for (int i = 0; i < robot.joint_count; ++i) {
              const Bounds limits = joint_limits(model, robot, i);
              double& angle = env.qpos()[robot.qpos[i]];
              angle = std::clamp(angle + draw(random, position), limits.low, limits.high);
              env.qvel()[robot.qvel[i]] += draw(random, velocity);
            }
          })};
}

// Parameters that share one draw in each episode: value = value * scale + add.
struct Variation {
  std::vector<int> columns;
  Bounds scale{1, 1};
  Bounds add{0, 0};
};

Term vary(const std::vector<Variation>& variations) {
  return {.reset = for_each_env([=](const Env& env) {
            sdk::Random random = env.random();
            for (const Variation& variation : variations) {
              const double scale = draw(random, variation.scale);
              const double add = draw(random, variation.add);
              for (const int column : variation.columns) {
                env.parameters()[column] = env.parameters()[column] * scale + add;
              }
            }
          })};
}

std::vector<int> columns(const Setup& setup, TandemField field, std::span<const int> objects) {
  std::vector<int> found;
  for (const int object : objects) found.push_back(setup.parameter(field, object));
  return found;
}

// The body that the setting "body" names; by default the base.
int chosen_body(const Setup& setup) {
  const std::string name = setup.text("body", "");
  return name.empty() ? setup.free_base().base_body
                      : setup.object("body", TANDEM_OBJECT_BODY, name);
}

Term shift_vector(const Setup& setup, TandemField field, int object) {
  const auto shift = axis_ranges(setup);
  std::vector<Variation> variations(3);
  for (int axis = 0; axis < 3; ++axis) {
    variations[axis] = {.columns = {setup.parameter(field, object, axis)}, .add = shift[axis]};
  }
  return vary(variations);
}

Term gains(const Setup& setup) {
  const std::span actuators(setup.robot().actuators, setup.robot().joint_count);
  return vary(
      {{columns(setup, TANDEM_FIELD_KP, actuators), setup.interval("kp", kOne, sdk::kNotNegative)},
       {columns(setup, TANDEM_FIELD_KD, actuators),
        setup.interval("kd", kOne, sdk::kNotNegative)}});
}

Term mass(const Setup& setup) {
  return vary({{{setup.parameter(TANDEM_FIELD_MASS, chosen_body(setup))},
                setup.interval("scale", kOne, sdk::kPositive),
                setup.interval("add", kZero)}});
}

Term center_of_mass(const Setup& setup) {
  return shift_vector(setup, TANDEM_FIELD_COM, chosen_body(setup));
}

Term friction(const Setup& setup) {
  const std::vector<int> geoms = setup.objects("geoms", TANDEM_OBJECT_GEOM);
  return vary({{columns(setup, TANDEM_FIELD_FRICTION, geoms),
                setup.interval("scale", kRequired, sdk::kPositive)}});
}

Term armature(const Setup& setup) {
  const std::span joints(setup.robot().joints, setup.robot().joint_count);
  return vary({{columns(setup, TANDEM_FIELD_ARMATURE, joints),
                setup.interval("scale", kOne, sdk::kNotNegative),
                setup.interval("add", kZero, sdk::kNotNegative)}});
}

Term gravity(const Setup& setup) { return shift_vector(setup, TANDEM_FIELD_GRAVITY, 0); }

// Each environment is pushed on a schedule of its own.
Term push(const Setup& setup) {
  const int column = setup.wrench(chosen_body(setup));
  const Numbers limit = setup.numbers("force", kRequired, 3, sdk::kNotNegative);
  const Bounds seconds{setup.robot().control_dt, kMostSeconds};
  const Bounds pause = setup.interval("pause_seconds", kRequired, seconds);
  const int duration = steps_in(setup, setup.number("seconds", seconds.low, seconds));
  const Bounds pause_steps{static_cast<double>(steps_in(setup, pause.low)),
                           static_cast<double>(steps_in(setup, pause.high))};

  // The state counts down the steps to the push, and on below zero while it lasts.
  const auto schedule = [=](const Env& env) {
    sdk::Random random = env.random();
    *env.state(1) = static_cast<float>(std::round(draw(random, pause_steps)));
  };
  const auto advance = [=](const Env& env) {
    float& countdown = *env.state(1);
    double* force = env.wrenches() + column;
    if (countdown == static_cast<float>(-duration)) {
      std::fill_n(force, 3, 0.0);
      schedule(env);
    } else if (countdown == 0) {
      sdk::Random random = env.random();
      for (int i = 0; i < 3; ++i) force[i] = random.uniform(-limit[i], limit[i]);
    }
    countdown -= 1;
  };
  return {.state_width = 1, .run = for_each_env(advance), .reset = for_each_env(schedule)};
}

}  // namespace

Makers events() {
  return {{"reset_base", reset_base},
          {"reset_joints", reset_joints},
          {"gains", gains},
          {"mass", mass},
          {"center_of_mass", center_of_mass},
          {"friction", friction},
          {"armature", armature},
          {"gravity", gravity},
          {"push", push}};
}

}  // namespace tandem::tasks
