// Terms that randomise an episode's start, and that disturb it.
#include "events.hpp"

#include <algorithm>

#include "rotation.hpp"

namespace tandem::tasks {
namespace {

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
            apply_yaw(pose + 3, draw(random, yaw));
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

// A random force on a body, at random intervals that each environment draws for itself.
Term push(const Setup& setup) {
  const int column = setup.wrench(selected_body(setup));
  const Numbers limit = setup.numbers("force", kRequired, 3, sdk::kNotNegative);
  const Bounds seconds{setup.robot().control_dt, kMaxSeconds};
  const Bounds interval_seconds = setup.interval("pause_seconds", kRequired, seconds);
  const int duration = steps_in(setup, setup.number("seconds", seconds.low, seconds));
  const Bounds interval_steps{static_cast<double>(steps_in(setup, interval_seconds.low)),
                              static_cast<double>(steps_in(setup, interval_seconds.high))};

  // The state is the number of steps until the push; it is negative while the push lasts.
  const auto schedule = [=](const Env& env) {
    sdk::Random random = env.random();
    *env.state(1) = static_cast<float>(std::round(draw(random, interval_steps)));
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

int selected_body(const Setup& setup) {
  const TandemModelInfo& model = setup.model();
  const std::string name = setup.text("body", "");
  const int body =
      name.empty() ? setup.free_base().base_body : setup.object("body", TANDEM_OBJECT_BODY, name);
  const int32_t* end = model.joint_body + model.joints.count;
  int moving = body;
  while (moving != 0 && std::find(model.joint_body, end, moving) == end) {
    moving = model.body_parent[moving];
  }
  if (moving == 0) {
    setup.warn("body", "\"" + name +
                           "\" is fixed to the world, so this has no effect; name one that moves");
  }
  return body;
}

Makers events() {
  return {{"reset_base", reset_base}, {"reset_joints", reset_joints}, {"push", push}};
}

}  // namespace tandem::tasks
