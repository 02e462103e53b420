#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "conformance/check.hpp"
#include "conformance/physics_checks.hpp"

namespace tandem::conformance {
namespace {

using std::numbers::pi;

constexpr double kHalfRoot = std::numbers::sqrt2 / 2;

// Rotated 90 degrees about x, so its y axis is the world's z. Its inertia is 0.1 about every axis.
constexpr const char* kTop = R"(
  <body name='top' pos='1 2 10' quat='0.70710678 0.70710678 0 0'>
    <freejoint name='root'/>
    <inertial pos='0 0 0' mass='2' diaginertia='0.1 0.1 0.1'/>
    <geom name='knob' size='0.01' pos='0 0 0.25'/>
    <site name='mark' pos='0.5 0 0' quat='0.70710678 0 0.70710678 0'/>
  </body>)";

// q and -q are the same rotation.
void expect_quaternion(const std::string& what, const double* found, sdk::Numbers expected) {
  if (std::inner_product(expected.begin(), expected.end(), found, 0.0) < 0) {
    for (double& part : expected) part = -part;
  }
  expect_near(what, found, expected, 2e-3);
}

std::string check_free_fall(const Engine& engine) {
  Scene scene(engine, kTop);
  const TandemModelInfo& info = scene.model().info();
  expect(info.nq == 7 && info.nv == 6 && info.joints.count == 1 && info.bodies.count == 2 &&
             info.joint_type[0] == TANDEM_JOINT_FREE && info.joint_body[0] == 1,
         "a free body is described wrongly");
  expect_near("the home pose", info.home_qpos, {1, 2, 10, kHalfRoot, kHalfRoot, 0, 0}, 1e-6);
  scene.create_batch({});
  scene.arrays().qvel.data[1] = 3;
  scene.reset();
  scene.run(1);
  expect_near("the position", scene.arrays().qpos.data, {1, 5, 10 - kGravity / 2}, 0.01);
  expect_near("the velocity", scene.arrays().qvel.data, {0, 3, -kGravity, 0, 0, 0}, 2e-3);
  return "";
}

std::string check_pendulum(const Engine& engine) {
  Scene scene(engine, R"(<body pos='0 0 1'><joint axis='0 1 0'/>
                           <inertial pos='0 0 -0.5' mass='2' diaginertia='0.1 0.1 0.1'/></body>)");
  scene.create_batch({});
  double& angle = scene.arrays().qpos.data[0];
  angle = 0.05;
  scene.reset();
  sdk::Numbers crossings;
  for (int step = 0; step < 500; ++step) {
    const double before = angle;
    scene.run(0.005);
    if (before > 0 && angle <= 0) crossings.push_back(0.005 * (step + before / (before - angle)));
  }
  expect(crossings.size() == 2, "the pendulum did not swing twice in 2.5 s");
  const double period = crossings[1] - crossings[0];
  const double inertia = 0.1 + 2 * 0.5 * 0.5;
  expect_near("the period", &period, {2 * pi * std::sqrt(inertia / (2 * kGravity * 0.5))}, 2e-3);
  return "";
}

std::string check_spin(const Engine& engine) {
  Scene scene(engine, std::string("<site name='post' pos='3 4 5'/>") + kTop);
  scene.create_batch(
      {.frames = {scene.frame(TANDEM_OBJECT_BODY, "top"), scene.frame(TANDEM_OBJECT_SITE, "mark"),
                  scene.frame(TANDEM_OBJECT_GEOM, "knob"),
                  scene.frame(TANDEM_OBJECT_SITE, "post")}});
  const TandemPhysicsArrays& arrays = scene.arrays();
  const double* body = arrays.frames.data;
  const double* site = body + TANDEM_FRAME_WIDTH;
  const double* geom = site + TANDEM_FRAME_WIDTH;
  // About its own y, and so about the world's z.
  arrays.qvel.data[4] = pi;
  scene.reset();
  expect_near("the body's frame after a reset", body,
              {1, 2, 10, kHalfRoot, kHalfRoot, 0, 0, 0, 0, 0, 0, 0, pi}, 1e-5);

  scene.run(0.5);
  const double height = arrays.qpos.data[2];
  const double fall = -kGravity / 2;
  expect_quaternion("the quaternion in qpos", arrays.qpos.data + 3, {0.5, 0.5, 0.5, 0.5});
  expect_near("the body-frame spin in qvel", arrays.qvel.data + 3, {0, pi, 0}, 1e-3);
  // A frame from before the last substep would be 0.005 higher.
  expect_near("the body's position", body, {1, 2, height}, 1e-4);
  expect_quaternion("the body's quaternion", body + TANDEM_FRAME_QUATERNION, {0.5, 0.5, 0.5, 0.5});
  expect_near("the body's velocities", body + TANDEM_FRAME_LINEAR_VELOCITY, {0, 0, fall, 0, 0, pi},
              2e-3);
  expect_near("the site's position", site, {1, 2.5, height}, 2e-3);
  expect_quaternion("the site's quaternion", site + TANDEM_FRAME_QUATERNION,
                    {0, 0, kHalfRoot, kHalfRoot});
  expect_near("the site's velocities", site + TANDEM_FRAME_LINEAR_VELOCITY,
              {-pi / 2, 0, fall, 0, 0, pi}, 5e-3);
  expect_near("the geom's position", geom, {1.25, 2, height}, 2e-3);
  expect_near("the geom's velocity", geom + TANDEM_FRAME_LINEAR_VELOCITY, {0, pi / 4, fall}, 5e-3);
  expect_near("a fixed site's frame", geom + TANDEM_FRAME_WIDTH,
              {3, 4, 5, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0}, 1e-6);
  return "";
}

std::string check_contact(const Engine& engine) {
  // The floor is tilted, so that friction carries part of the weight.
  Scene scene(engine, R"(
    <body pos='0.0198 0 0.0979' euler='0 0.2 0'>
      <freejoint/><geom name='box' type='box' size='0.2 0.2 0.1' mass='3'/></body>
    <body pos='0 5 50'><freejoint/><geom name='ball' size='0.1'/></body>
    <geom name='floor' type='plane' size='0 0 1' euler='0 0.2 0'/>)");
  if (!scene.model().can(TANDEM_PHYSICS_CONTACTS)) throw not_offered();
  const int box = scene.find(TANDEM_OBJECT_GEOM, "box");
  const int floor = scene.find(TANDEM_OBJECT_GEOM, "floor");
  const int ball = scene.find(TANDEM_OBJECT_GEOM, "ball");
  scene.create_batch({.contacts = {{box, floor}, {floor, box}, {box, -1}, {ball, -1}}});
  const auto pair = [&](ptrdiff_t i) {
    return scene.arrays().contacts.data + i * TANDEM_CONTACT_WIDTH;
  };
  scene.reset();
  expect(pair(0)[TANDEM_CONTACT_COUNT] > 0, "a reset did not report a contact");
  scene.run(1);
  const double weight = 3 * kGravity;
  expect_near("the force on a resting box", pair(0) + TANDEM_CONTACT_FORCE, {0, 0, weight}, 0.3);
  expect_near("the force on the floor", pair(1) + TANDEM_CONTACT_FORCE, {0, 0, -weight}, 0.3);
  expect_near("the box's contacts with anything", pair(2), {pair(0), pair(1)}, 1e-3);
  expect_near("a flying ball's contacts", pair(3), {0, 0, 0, 0}, 0);

  scene.arrays().qpos.data[2] += 1;
  scene.reset();
  expect_near("the contacts after a reset into the air", pair(0), {0, 0, 0, 0}, 0);
  return "";
}

std::string check_servos(const Engine& engine) {
  std::string bodies;
  for (const char* name : {"a", "b", "c", "d"}) {
    bodies += fmt::format(
        R"(<body><joint name='{0}' type='slide' axis='0 0 1' actuatorfrcrange='-{1} {1}'/>
                               <inertial pos='0 0 0' mass='2' diaginertia='1 1 1'/></body>)",
        name, *name == 'd' ? 16 : 1000);
  }
  Scene scene(engine, bodies, R"(<position joint='a' kp='1' gear='2'/>
                                 <motor joint='b' gear='-4' ctrlrange='-2 50' forcerange='-30 30'/>
                                 <motor joint='c' gear='5'/> <motor joint='d' gear='2'/>)");
  const double model_gain = scene.model().nominal({TANDEM_FIELD_KP, 0, 0});
  expect_near("the gain of a geared servo", &model_gain, {4}, 1e-6);
  scene.create_batch({.servos = {{0, 200, 40}, {1, 200, 40}}});
  const TandemPhysicsArrays& arrays = scene.arrays();
  std::copy_n(sdk::Numbers{0.5, 0.5, 6, 50}.begin(), 4, arrays.ctrl.data);
  scene.reset();
  expect_near("the forces after a reset", arrays.forces.data, {100, 8, 6}, 1e-3);

  // Critically damped, at 10 rad/s, about a point that gravity lowers by m g / kp.
  scene.run(0.2);
  expect_near("a servo's rise", arrays.qpos.data, {0.4 * (1 - 3 * std::exp(-2.0))}, 3e-3);
  scene.run(1.8);
  expect_near("a servo's resting place", arrays.qpos.data, {0.4}, 1e-3);
  expect_near("the forces", arrays.forces.data, {2 * kGravity, 8, 6}, 0.05);
  expect_near("the speeds under a saturated servo, a motor and a joint's limit",
              arrays.qvel.data + 1, {-12, 10, -4}, 0.05);
  return "";
}

std::string check_pushes(const Engine& engine) {
  // The centre of mass is offset from the origin. A force applied there must give no torque.
  Scene scene(engine, R"(<body name='top' pos='0 0 10' quat='0.70710678 0.70710678 0 0'><freejoint/>
                           <inertial pos='0 0.3 0' mass='2' diaginertia='0.1 0.1 0.1'/></body>)");
  if (!scene.model().can(TANDEM_PHYSICS_PUSHES)) throw not_offered();
  const TandemFrame top = scene.frame(TANDEM_OBJECT_BODY, "top");
  scene.create_batch({.pushed_bodies = {top.object}, .frames = {top}}, 2);
  const TandemPhysicsArrays& arrays = scene.arrays();
  std::copy_n(sdk::Numbers{0, 6, 0, 0, 0, 0.4}.begin(), TANDEM_WRENCH_WIDTH,
              row(arrays.wrenches, 1));
  scene.reset();
  scene.run(0.5);
  std::fill_n(row(arrays.wrenches, 1), TANDEM_WRENCH_WIDTH, 0.0);
  scene.run(0.5);
  expect_near("a pushed body's velocities", row(arrays.frames, 1) + TANDEM_FRAME_LINEAR_VELOCITY,
              {0, 1.5, -kGravity, 0, 0, 2}, 0.01);
  expect_near("its neighbour's", row(arrays.qvel, 0), {0, 0, -kGravity, 0, 0, 0}, 0.01);
  return "";
}

}  // namespace

std::vector<PhysicsCheck> mechanics_checks() {
  return {{"free fall", check_free_fall},         {"a pendulum's period", check_pendulum},
          {"a tilted spinning body", check_spin}, {"resting contact", check_contact},
          {"servos and motors", check_servos},    {"pushes", check_pushes}};
}

}  // namespace tandem::conformance
