// Terms that a policy or its critic sees.
#include <numbers>

#include "frame.hpp"
#include "zero_command.hpp"

namespace tandem::tasks {
namespace {

// The mirror plane is the frame's x-z plane.
const Mirror kVectorMirror = Mirror::in_place({1, -1, 1});
const Mirror kPseudovectorMirror = Mirror::in_place({-1, 1, -1});

// A vector in the axes of the chosen frame. Deployment assumes the base, so any other is published.
template <class Measure>
Term frame_vector(const Setup& setup, const Mirror& mirror, Measure measure) {
  const Frame frame(setup);
  if (const std::string name = setup.text("frame", ""); !name.empty()) setup.publish("frame", name);
  const auto write = [=](const Env& env) {
    const Vector vector = measure(frame, env);
    for (int i = 0; i < 3; ++i) env.output()[i] = static_cast<float>(vector[i]);
  };
  return {.width = 3,
          .run = for_each_env(write),
          .mirror = frame_is_symmetric(setup) ? mirror : Mirror{}};
}

Term base_ang_vel(const Setup& setup) {
  return frame_vector(setup, kPseudovectorMirror, std::mem_fn(&Frame::angular_velocity));
}

Term base_lin_vel(const Setup& setup) {
  return frame_vector(setup, kVectorMirror, std::mem_fn(&Frame::linear_velocity));
}

Term projected_gravity(const Setup& setup) {
  return frame_vector(setup, kVectorMirror, [](const Frame& frame, const Env& env) {
    return rotate_inverse(frame.quaternion(env), kDown.data());
  });
}

Term position(const Setup& setup) {
  return frame_vector(
      setup, {}, [](const Frame& frame, const Env& env) { return vector_at(frame.position(env)); });
}

Term joint_target(const Setup& setup) {
  const TandemRobot& robot = setup.driven_joints();
  for (int i = 0; i < robot.joint_count; ++i) {
    if (robot.drives[i] == TANDEM_DRIVE_POSITION) continue;
    setup.reject("joints",
                 '"' + setup.joint_names(robot)[i] + "\" has no position target; list the others");
  }
  return vector_term(
      robot.joint_count,
      [robot](const Env& env, int i) {
        return env.ctrl()[robot.actuators[i]] - robot.default_pos[i];
      },
      Setup::joint_mirror(robot));
}

Term joint_pos(const Setup& setup) {
  const TandemRobot& robot = setup.joints();
  return vector_term(
      robot.joint_count,
      [robot](const Env& env, int i) {
        const bool has_motor = env.motors() != nullptr && robot.actuators[i] >= 0;
        const double bias =
            has_motor
                ? env.motors()[TANDEM_MOTOR_WIDTH * robot.actuators[i] + TANDEM_MOTOR_ENCODER_BIAS]
                : 0;
        return env.qpos()[robot.qpos[i]] + bias - robot.default_pos[i];
      },
      Setup::joint_mirror(robot));
}

Term joint_vel(const Setup& setup) {
  const TandemRobot& robot = setup.joints();
  return vector_term(
      robot.joint_count, [robot](const Env& env, int i) { return env.qvel()[robot.qvel[i]]; },
      Setup::joint_mirror(robot));
}

Term last_action(const Setup& setup) {
  return vector_term(
      setup.action_width(), [](const Env& env, int i) { return env.action()[i]; },
      setup.action_mirror());
}

Term command(const Setup& setup) {
  const Setup::Command source = setup.command("velocity");
  return vector_term(
      source.width, [source](const Env& env, int i) { return env.commands()[source.column + i]; },
      setup.mirror_of(source));
}

Term gait_phase(const Setup& setup) {
  const int clock = setup.command("gait", 1).column;
  const Numbers offsets = setup.numbers("offsets", Numbers{0});
  setup.publish("offsets", offsets);
  const int count = static_cast<int>(offsets.size());
  // The phase is zeroed at a zero command: a small network then learns to stand much sooner.
  const ZeroCommand is_standing(setup);
  if (is_standing.is_enabled()) setup.publish("at_zero_command", "zero");
  const auto write = [=](const Env& env) {
    const float amplitude = is_standing(env) ? 0 : 1;
    for (int i = 0; i < count; ++i) {
      const auto angle =
          static_cast<float>(2 * std::numbers::pi * (env.commands()[clock] + offsets[i]));
      env.output()[i] = amplitude * std::sin(angle);
      env.output()[count + i] = amplitude * std::cos(angle);
    }
  };
  // In an alternating gait, mirroring shifts the phase by pi, which negates the sine and cosine.
  const float sign = setup.flag("alternating", true) ? -1 : 1;
  return {.width = 2 * count,
          .run = for_each_env(write),
          .mirror = Mirror::in_place(std::vector(2 * offsets.size(), sign))};
}

// One-hot: which of the task's variants the environment has.
Term variant(const Setup& setup) {
  const sdk::Texts names = setup.variants();
  if (names.empty()) setup.reject("", R"(the task has no "variants"; remove this term)");
  setup.publish_texts("variants", names);
  return vector_term(
      static_cast<int>(names.size()),
      [own = setup.variant()](const Env& /*env*/, int i) { return i == own; },
      Mirror::in_place(std::vector<float>(names.size(), 1)));
}

}  // namespace

Makers observations() {
  return {{"variant", variant},           {"base_ang_vel", base_ang_vel},
          {"base_lin_vel", base_lin_vel}, {"projected_gravity", projected_gravity},
          {"position", position},         {"joint_target", joint_target},
          {"joint_pos", joint_pos},       {"joint_vel", joint_vel},
          {"last_action", last_action},   {"command", command},
          {"gait_phase", gait_phase}};
}

}  // namespace tandem::tasks
