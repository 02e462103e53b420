// Terms that randomise an episode's start, and that disturb it.
#include "events.hpp"

#include <algorithm>
#include <numbers>

#include "rotation.hpp"

namespace tandem::tasks {
namespace {

// Shoemake's method.
Quaternion uniform_rotation(sdk::Random& random) {
  const double share = random.uniform();
  const double first = random.uniform(0, 2 * std::numbers::pi);
  const double second = random.uniform(0, 2 * std::numbers::pi);
  return {std::sqrt(1 - share) * std::sin(first), std::sqrt(1 - share) * std::cos(first),
          std::sqrt(share) * std::sin(second), std::sqrt(share) * std::cos(second)};
}

// The columns of an entity's pose: in qpos if it is free, and else in the parameters.
std::array<int, 7> pose_columns(const Setup& setup, const TandemRobot& entity) {
  const TandemModelInfo& model = setup.model();
  if (entity.base_body < 0 && model.body_parent[entity.root_body] != 0) {
    setup.reject("entity", "its body does not lie directly in <worldbody>; name one that does");
  }
  std::array<int, 7> columns{};
  for (int i = 0; i < 7; ++i) {
    columns[i] = entity.base_body >= 0
                     ? entity.base_qpos + i
                     : setup.parameter(TANDEM_FIELD_BODY_POSE, entity.root_body, i);
  }
  return columns;
}

Term reset_base(const Setup& setup) {
  const TandemRobot& entity = setup.entity();
  const bool is_free = entity.base_body >= 0;
  const auto shift = axis_ranges(setup);
  const Bounds roll = setup.interval("roll", kZero);
  const Bounds pitch = setup.interval("pitch", kZero);
  const Bounds yaw = setup.interval("yaw", kZero);
  const bool any_orientation = setup.flag("any_orientation", false);
  const Bounds linear = setup.interval("linear_velocity", kZero);
  const Bounds angular = setup.interval("angular_velocity", kZero);
  const auto is_zero = [](Bounds range) { return range.low == 0 && range.high == 0; };
  if (!is_free && !(is_zero(linear) && is_zero(angular))) {
    setup.reject(is_zero(linear) ? "angular_velocity" : "linear_velocity",
                 "the body has no free joint, so no velocity; remove this setting");
  }
  const bool tilts = !is_zero(roll) || !is_zero(pitch);
  if (any_orientation && tilts) {
    setup.reject("any_orientation", R"(leaves "roll" and "pitch" no effect; remove them)");
  }
  const std::array<int, 7> columns = pose_columns(setup, entity);
  return {.reset = for_each_env([=](const Env& env) {
            sdk::Random random = env.random();
            double* row = is_free ? env.qpos() : env.parameters();
            for (int i = 0; i < 3; ++i) row[columns[i]] += draw(random, shift[i]);
            const double heading = draw(random, yaw);
            for (int i = 0; is_free && i < 6; ++i) {
              env.qvel()[entity.base_qvel + i] += draw(random, i < 3 ? linear : angular);
            }
            Quaternion turned{row[columns[3]], row[columns[4]], row[columns[5]], row[columns[6]]};
            if (any_orientation) {
              turned = uniform_rotation(random);
            } else if (tilts) {
              const double about_x = draw(random, roll);
              turned = quat_mul(from_euler(about_x, draw(random, pitch), 0).data(), turned.data());
            }
            apply_yaw(turned.data(), heading);
            for (int i = 0; i < 4; ++i) row[columns[3 + i]] = turned[i];
          })};
}

Term reset_joints(const Setup& setup) {
  const TandemRobot& robot = setup.joints();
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

// Calls `begin` after each of an environment's random pauses, and `end` `duration` steps later.
template <class Begin, class End>
Term at_random_times(const Setup& setup, int duration, Begin begin, End end) {
  const Bounds seconds =
      setup.interval("pause_seconds", kRequired, {setup.robot().control_dt, kMaxSeconds});
  const Bounds steps{static_cast<double>(steps_in(setup, seconds.low)),
                     static_cast<double>(steps_in(setup, seconds.high))};

  // The state is the number of steps until it begins; it is negative while it lasts.
  const auto schedule = [=](const Env& env) {
    sdk::Random random = env.random();
    *env.state(1) = static_cast<float>(std::round(draw(random, steps)));
  };
  const auto advance = [=](const Env& env) {
    float& countdown = *env.state(1);
    if (countdown == static_cast<float>(-duration)) {
      end(env);
      schedule(env);
    } else if (countdown == 0) {
      begin(env);
    }
    countdown -= 1;
  };
  return {.state_width = 1, .run = for_each_env(advance), .reset = for_each_env(schedule)};
}

// A random force on each body.
Term push(const Setup& setup) {
  std::vector<int> columns = selected_bodies(setup);
  for (int& body : columns) body = setup.wrench(body);
  const Numbers limit = setup.numbers("force", kRequired, 3, sdk::kNotNegative);
  const Bounds seconds{setup.robot().control_dt, kMaxSeconds};
  const auto begin = [=](const Env& env) {
    sdk::Random random = env.random();
    for (const int column : columns) {
      for (int i = 0; i < 3; ++i)
        env.wrenches()[column + i] =
            env.randomisation_share() * random.uniform(-limit[i], limit[i]);
    }
  };
  const auto end = [=](const Env& env) {
    for (const int column : columns) std::fill_n(env.wrenches() + column, 3, 0.0);
  };
  return at_random_times(setup, steps_in(setup, setup.number("seconds", seconds.low, seconds)),
                         begin, end);
}

// A step of the base's velocity: in a random level direction, and about each of its own axes.
Term kick(const Setup& setup) {
  const int base = setup.entity().base_qvel;
  if (base < 0) setup.reject("", "the body has no free joint, so no velocity; use \"push\"");
  setup.write_qvel();
  const Bounds speed = setup.interval("speed", kRequired, sdk::kNotNegative);
  const Numbers angular = setup.numbers("angular_velocity", Numbers(3), 3, sdk::kNotNegative);
  const auto begin = [=](const Env& env) {
    sdk::Random random = env.random();
    const double share = env.randomisation_share();
    const double size = share * draw(random, speed);
    const double heading = random.uniform(0, 2 * std::numbers::pi);
    double* velocity = env.qvel() + base;
    velocity[0] += size * std::cos(heading);
    velocity[1] += size * std::sin(heading);
    for (int i = 0; i < 3; ++i) velocity[3 + i] += share * random.uniform(-angular[i], angular[i]);
  };
  return at_random_times(setup, 1, begin, [](const Env& /*env*/) {});
}

}  // namespace

std::vector<int> selected_bodies(const Setup& setup) {
  const TandemModelInfo& model = setup.model();
  const std::string name = setup.text("body", "");
  const TandemRobot& entity = setup.entity();
  const bool is_robot = &entity == &setup.robot();
  if (!name.empty() && !is_robot)
    setup.reject("entity", R"(has no effect beside "body"; remove one)");
  const std::vector<int> bodies =
      !name.empty() ? setup.names("body").objects(TANDEM_OBJECT_BODY, name)
                    : std::vector{is_robot ? setup.free_base().base_body : entity.root_body};
  const int32_t* end = model.joint_body + model.joints.count;
  const auto moves = [&](int body) {
    while (body != 0 && std::find(model.joint_body, end, body) == end)
      body = model.body_parent[body];
    return body != 0;
  };
  if (std::none_of(bodies.begin(), bodies.end(), moves)) {
    setup.warn("body", '"' + std::string(model.bodies.names[bodies[0]]) +
                           "\" is fixed to the world, so this has no effect; name one that moves");
  }
  return bodies;
}

Makers events() {
  return {
      {"reset_base", reset_base}, {"reset_joints", reset_joints}, {"push", push}, {"kick", kick}};
}

}  // namespace tandem::tasks
