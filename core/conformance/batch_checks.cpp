#include <cmath>

#include "conformance/check.hpp"
#include "conformance/physics_checks.hpp"

namespace tandem::conformance {
namespace {

using Arrays = TandemPhysicsArrays;

// A wheel that a motor turns, a slider that is made a servo, and a puck on the floor.
constexpr const char* kTestBodies = R"(
  <body name='wheel' pos='0 5 5'><joint name='axle' axis='0 1 0' armature='0.1'/>
    <inertial pos='0 0 0' mass='2' diaginertia='0.1 0.1 0.1'/></body>
  <body name='slider' pos='0 -5 5'><joint name='rail' type='slide' axis='0 0 1'/>
    <inertial pos='0 0 0' mass='2' diaginertia='1 1 1'/></body>
  <body pos='0 0 0.0199'><freejoint/>
    <geom name='puck' type='box' size='0.2 0.2 0.02' mass='1' friction='0.2' priority='1'/></body>
  <geom type='plane' size='0 0 1'/>)";
constexpr const char* kTestActuators =
    "<motor joint='axle'/><position name='lift' joint='rail' forcerange='-1e3 1e3'/>";
constexpr double kKp = 200, kKd = 40;
// Columns of qpos and of qvel.
constexpr int kWheel = 0, kSlider = 1, kPuck = 2;

// The start state: the wheel's motor is on, and the puck slides at 2 m/s.
void write_start_state(Scene& scene, int env) {
  scene.batch().write_home_state(env);
  row(scene.arrays().ctrl, env)[0] = 1;
  row(scene.arrays().qvel, env)[kPuck] = 2;
}

void create_test_batch(Scene& scene, int envs, std::vector<TandemParameter> varying = {}) {
  BatchLayout layout{.servos = {{1, kKp, kKd}},
                     .parameters = std::move(varying),
                     .frames = {scene.frame(TANDEM_OBJECT_GEOM, "puck")}};
  if (scene.model().can(TANDEM_PHYSICS_CONTACTS)) layout.contacts = {{layout.frames[0].object, -1}};
  scene.create_batch(layout, envs);
  for (int env = 0; env < envs; ++env) write_start_state(scene, env);
}

// A randomised parameter, and the analytic value of one state column `seconds` after the start.
struct Effect {
  const char* name;
  TandemField field;
  TandemObjectType type;
  const char* object;  // empty for gravity
  int component;
  double nominal, changed;
  double seconds;
  TandemRows Arrays::*table;
  int column;
  double (*expected)(double value);
};

const std::array kEffects{
    Effect{"mass", TANDEM_FIELD_MASS, TANDEM_OBJECT_BODY, "slider", 0, 2, 3, 2, &Arrays::qpos,
           kSlider, [](double mass) { return -mass * kGravity / kKp; }},
    Effect{"the centre of mass", TANDEM_FIELD_COM, TANDEM_OBJECT_BODY, "wheel", 0, 0, 0.1, 0.05,
           &Arrays::qvel, kWheel,
           [](double x) { return 0.05 * (1 + 2 * kGravity * x) / (0.2 + 2 * x * x); }},
    Effect{"friction", TANDEM_FIELD_FRICTION, TANDEM_OBJECT_GEOM, "puck", 0, 0.2, 0.4, 1.5,
           &Arrays::qpos, kPuck, [](double friction) { return 2 / (friction * kGravity); }},
    Effect{"armature", TANDEM_FIELD_ARMATURE, TANDEM_OBJECT_JOINT, "axle", 0, 0.1, 0.4, 0.5,
           &Arrays::qvel, kWheel, [](double armature) { return 0.5 / (0.1 + armature); }},
    Effect{"kp", TANDEM_FIELD_KP, TANDEM_OBJECT_ACTUATOR, "lift", 0, kKp, 125, 2, &Arrays::qpos,
           kSlider, [](double kp) { return -2 * kGravity / kp; }},
    Effect{"kd", TANDEM_FIELD_KD, TANDEM_OBJECT_ACTUATOR, "lift", 0, kKd, 0, 0.3, &Arrays::qpos,
           kSlider,
           [](double kd) { return -0.1 * (1 - (kd == 0 ? std::cos(3.0) : 4 * std::exp(-3.0))); }},
    Effect{"damping", TANDEM_FIELD_DAMPING, TANDEM_OBJECT_JOINT, "rail", 0, 0, 10, 0.3,
           &Arrays::qpos, kSlider,
           [](double damping) {
             return -0.1 * (1 - (damping == 0 ? 4 * std::exp(-3.0)
                                              : (4 * std::exp(-1.5) - std::exp(-6.0)) / 3));
           }},
    Effect{"friction loss", TANDEM_FIELD_FRICTION_LOSS, TANDEM_OBJECT_JOINT, "axle", 0, 0, 0.5, 0.5,
           &Arrays::qvel, kWheel, [](double loss) { return 2.5 * (1 - loss); }},
    Effect{"gravity", TANDEM_FIELD_GRAVITY, TANDEM_OBJECT_BODY, "", 2, -kGravity, -4, 2,
           &Arrays::qpos, kSlider, [](double gravity) { return 2 * gravity / kKp; }}};

std::string check_effect(const Engine& engine, const Effect& effect) {
  Scene scene(engine, kTestBodies, kTestActuators);
  if ((scene.model().api().fields >> effect.field & 1) == 0) throw not_offered();
  const int object = *effect.object != 0 ? scene.find(effect.type, effect.object) : 0;
  create_test_batch(scene, 2, {{effect.field, object, effect.component}});
  const Arrays& arrays = scene.arrays();
  expect_near("the nominal value", arrays.parameters.data, {effect.nominal}, 1e-6);

  // The second round checks that a reset also restores the nominal value.
  for (const int changed : {1, 0}) {
    for (int env = 0; env < 2; ++env) write_start_state(scene, env);
    *row(arrays.parameters, changed) = effect.changed;
    scene.reset();
    scene.run(effect.seconds);
    for (int env = 0; env < 2; ++env) {
      const double value = *row(arrays.parameters, env);
      const double expected = effect.expected(value);
      expect_near(fmt::format("the outcome at {}", value),
                  row(arrays.*effect.table, env) + effect.column, {expected},
                  0.03 * std::abs(expected));
    }
  }
  return "";
}

// The wheel's servo asks for far more than its curves give, and first in the opposite direction.
std::string check_motors(const Engine& engine) {
  Scene scene(engine, kTestBodies, kTestActuators);
  if (!scene.model().can(TANDEM_PHYSICS_MOTORS)) throw not_offered();
  const TandemMotor motor{.driving = {8, 2, 0, 4}, .braking = {6, 0, 0, 6}};
  scene.create_batch({.servos = {{0, 1, 0}}, .motors = {motor}, .has_motors = true}, 2);
  const Arrays& arrays = scene.arrays();
  for (int env = 0; env < 2; ++env) {
    row(arrays.qvel, env)[kWheel] = 1;
    row(arrays.ctrl, env)[0] = 100;
    row(arrays.motors, env)[TANDEM_MOTOR_PREVIOUS_CTRL] = -100;
  }
  row(arrays.motors, 1)[TANDEM_MOTOR_STRENGTH] = 0.5;
  row(arrays.motors, 1)[TANDEM_MOTOR_DELAY] = 3;
  scene.reset();
  scene.run(5 * kTimestep);
  const double per_torque = kTimestep / 0.2;
  expect_near("the driven wheel's speed", row(arrays.qvel, 0), {1 + 5 * 4 * per_torque}, 1e-3);
  expect_near("the weak and delayed wheel's speed", row(arrays.qvel, 1),
              {1 + 0.5 * (2 * 4 - 3 * 6) * per_torque}, 1e-3);
  scene.run(1);
  expect_near("the no-load speed", row(arrays.qvel, 0), {4}, 0.01);
  return "";
}

std::string check_changed_velocity(const Engine& engine) {
  Scene scene(engine, kTestBodies, kTestActuators);
  if (!scene.model().can(TANDEM_PHYSICS_STEP_READS_QVEL)) throw not_offered();
  scene.create_batch({.step_reads_qvel = true});
  scene.reset();
  scene.run(0.01);
  scene.arrays().qvel.data[kWheel] = 3;
  scene.run(0.1);
  expect_near("the wheel's angle", scene.arrays().qpos.data, {0.3}, 1e-3);
  return "";
}

sdk::Numbers outputs(const Scene& scene, int env) {
  const Arrays& arrays = scene.arrays();
  sdk::Numbers all;
  for (const TandemRows rows :
       {arrays.qpos, arrays.qvel, arrays.forces, arrays.frames, arrays.contacts}) {
    all.insert(all.end(), row(rows, env), row(rows, env + 1));
  }
  return all;
}

std::string check_partial_reset(const Engine& engine) {
  Scene disturbed(engine, kTestBodies, kTestActuators);
  Scene control(engine, kTestBodies, kTestActuators);
  for (Scene* scene : {&disturbed, &control}) {
    create_test_batch(*scene, 3);
    scene->reset();
    scene->run(0.1);
  }
  disturbed.batch().write_home_state(1);
  disturbed.reset({0, 1, 0});
  expect_near("the reset puck's position", row(disturbed.arrays().frames, 1), {0, 0}, 1e-6);
  for (const double seconds : {0.0, 0.1}) {
    disturbed.run(seconds);
    control.run(seconds);
    expect(outputs(disturbed, 0) == outputs(control, 0) &&
               outputs(disturbed, 2) == outputs(control, 2),
           "a reset changed another environment");
  }
  expect_near("the reset wheel's speed", row(disturbed.arrays().qvel, 1), {0}, 1e-6);
  return "";
}

std::string check_restore(const Engine& engine) {
  Scene original(engine, kTestBodies, kTestActuators);
  Scene restored(engine, kTestBodies, kTestActuators);
  std::vector<TandemParameter> varying;
  if ((original.model().api().fields >> TANDEM_FIELD_KP & 1) != 0)
    varying = {{TANDEM_FIELD_KP, 1, 0}};
  create_test_batch(original, 2, varying);
  create_test_batch(restored, 2, varying);
  std::fill_n(row(original.arrays().parameters, 1), varying.size(), 50);
  original.reset();
  original.run(0.1);
  Archive archive;
  original.batch().save(archive);
  restored.batch().restore(archive);
  original.run(0.1);
  restored.run(0.1);
  expect(
      outputs(original, 0) == outputs(restored, 0) && outputs(original, 1) == outputs(restored, 1),
      "a restored batch went on differently");
  return "";
}

std::string check_divergence(const Engine& engine) {
  Scene scene(engine, kTestBodies, kTestActuators);
  const auto poisons = {std::tuple{&Arrays::qvel, kSlider, std::nan("")},
                        {&Arrays::qpos, kPuck, 1e30},
                        {&Arrays::ctrl, 0, std::nan("")},
                        // Within limits at first; it overflows during stepping.
                        {&Arrays::ctrl, 0, 9e9},
                        {&Arrays::qvel, kPuck + 3, 9e9}};
  for (const auto& [table, column, value] : poisons) {
    create_test_batch(scene, 3);
    const Arrays& arrays = scene.arrays();
    double* corrupted = row(arrays.*table, 1) + column;
    std::fill_n(corrupted, table == &Arrays::qvel ? 3 : 1, value);
    scene.reset();
    scene.run(0.5);
    expect(arrays.diverged[0] == 0 && arrays.diverged[1] == 1 && arrays.diverged[2] == 0,
           fmt::format("{} in one environment did not mark that one alone as diverged", value));
    expect_near("a neighbour's wheel speed", row(arrays.qvel, 2), {2.5}, 0.01);

    write_start_state(scene, 1);
    scene.reset({0, 1, 0});
    scene.run(0.1);
    expect(arrays.diverged[1] == 0, "a reset did not mend a diverged environment");
    expect_near("its wheel's speed", row(arrays.qvel, 1), {0.5}, 0.01);
  }
  return "";
}

}  // namespace

std::vector<PhysicsCheck> batch_checks() {
  std::vector<PhysicsCheck> checks;
  for (const Effect& effect : kEffects) {
    checks.push_back({std::string("randomising ") + effect.name,
                      [&](const Engine& engine) { return check_effect(engine, effect); }});
  }
  checks.insert(checks.end(), {{"motors", check_motors},
                               {"changing a velocity", check_changed_velocity},
                               {"resetting some", check_partial_reset},
                               {"saving and restoring", check_restore},
                               {"diverging", check_divergence}});
  return checks;
}

}  // namespace tandem::conformance
