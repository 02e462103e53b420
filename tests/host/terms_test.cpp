// The built-in terms against their formulas, computed here another way from the raw state.
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "support/test_env.hpp"

namespace tandem {
namespace {

using Vector = std::array<double, 3>;

// R^T v, from the rotation matrix.
Vector to_local(const double* q, const Vector& v) {
  const auto [w, x, y, z] = std::array{q[0], q[1], q[2], q[3]};
  return {
      (1 - 2 * (y * y + z * z)) * v[0] + 2 * (x * y + w * z) * v[1] + 2 * (x * z - w * y) * v[2],
      2 * (x * y - w * z) * v[0] + (1 - 2 * (x * x + z * z)) * v[1] + 2 * (y * z + w * x) * v[2],
      2 * (x * z + w * y) * v[0] + 2 * (y * z - w * x) * v[1] + (1 - 2 * (x * x + y * y)) * v[2]};
}

TEST(Terms, Go2MatchesItsFormulas) {
  TestEnv test({"preset=reference", "task.commands.gait.random_start=false"}, {.seed = 3});
  const TandemPhysicsArrays& state = test.env.physics();
  const double* qpos = state.qpos.data;
  const double* qvel = state.qvel.data;
  std::vector<float> previous(12);
  double touches = 0;

  for (int t = 1; t <= 30; ++t) {
    const Step step = test.step([t](int, int joint) { return 0.6 * std::sin(0.5 * t + joint); });
    const Vector spin{qvel[3], qvel[4], qvel[5]};
    const Vector imu{-0.02557, 0, 0.04232};
    Vector velocity = to_local(qpos + 3, {qvel[0], qvel[1], qvel[2]});
    for (int i = 0; i < 3; ++i) {
      velocity[i] += spin[(i + 1) % 3] * imu[(i + 2) % 3] - spin[(i + 2) % 3] * imu[(i + 1) % 3];
    }
    const float* command = &step.next_observation[42];
    const double phase = 2 * 0.02 * t;

    std::vector<double> expected(spin.begin(), spin.end());
    for (const double down : to_local(qpos + 3, {0, 0, -1})) expected.push_back(down);
    double pose = 0;
    double rate = 0;
    for (int j = 0; j < 12; ++j) {
      const double home = std::array{0.0, j < 6 ? 0.8 : 1.0, -1.5}[j % 3];
      expected.push_back(qpos[7 + j] - home);
      pose += std::abs(expected.back());
      rate += std::pow(step.action[j] - previous[j], 2);
      EXPECT_NEAR(state.ctrl.data[j], home + 0.25 * step.action[j], 1e-12);
    }
    expected.insert(expected.end(), qvel + 6, qvel + 18);
    expected.insert(expected.end(), step.action.begin(), step.action.end());
    expected.insert(expected.end(), command, command + 3);
    const double angle = 2 * std::numbers::pi * phase;
    expected.insert(expected.end(),
                    {std::sin(angle), -std::sin(angle), std::cos(angle), -std::cos(angle)});
    expected.insert(expected.end(), velocity.begin(), velocity.end());
    EXPECT_THAT(step.next_critic_observation,
                testing::Pointwise(testing::FloatNear(1e-5), expected));
    previous = step.action;

    double contact = 0;
    double swing = 0;
    bool on_edge = false;
    for (ptrdiff_t foot = 0; foot < 4; ++foot) {
      const double own = std::fmod(phase + (foot == 1 || foot == 2 ? 0.5 : 0), 1);
      on_edge |= std::abs(own - 0.6) < 1e-6;
      const bool touching = state.contacts.data[foot * TANDEM_CONTACT_WIDTH] > 0;
      const double height = state.frames.data[(foot + 1) * TANDEM_FRAME_WIDTH + 2];
      touches += touching ? 1 : 0;
      contact += touching == (own < 0.6) ? 0.25 : 0;
      swing += own >= 0.6 ? 0.25 * std::exp(-std::pow(height - 0.1, 2) / 0.01) : 0;
    }
    const double error = std::hypot(command[0] - velocity[0], command[1] - velocity[1]);
    const double reward =
        std::exp(-error * error / 0.25) +
        0.2 * std::exp(-std::pow(command[2] - spin[2], 2) / 0.25) - 5 * velocity[2] * velocity[2] -
        0.1 * (spin[0] * spin[0] + spin[1] * spin[1]) - 100 * std::pow(qpos[2] - 0.3, 2) -
        0.005 * rate - 0.1 * pose + 0.24 * contact + 4 * swing;
    if (!on_edge) {
      EXPECT_NEAR(step.reward[0], 0.02 * reward, 1e-6) << "step " << t;
    }
  }
  EXPECT_GT(touches, 20);
}

TEST(Terms, ScoresAndTiltMatchTheirFormulas) {
  TestEnv test({R"(task.scores={"orientation": {}, "torque": {}, "alive": {}, "failure": {}})",
                "task.events.reset_base.angular_velocity=3", "task.terminations.tilt.degrees=8"});
  const TandemPhysicsArrays& state = test.env.physics();
  const Step step = test.step();
  const float* seen = step.next_critic_observation.data();
  const Vector velocity =
      to_local(state.qpos.data + 3, {state.qvel.data[0], state.qvel.data[1], state.qvel.data[2]});
  const std::vector<double> expected{
      std::hypot(seen[42] - velocity[0], seen[43] - velocity[1]),
      std::abs(seen[44] - seen[2]),
      1 - seen[5] * seen[5],
      std::inner_product(state.forces.data, state.forces.data + 12, state.forces.data, 0.0),
      1,
      0};
  EXPECT_THAT(test.env.take_stats().scores,
              testing::Pointwise(testing::DoubleNear(1e-4), expected));

  int falls = 0;
  for (int t = 0; t < 20; ++t) {
    // The left legs fold.
    const Step next = test.step([](int, int joint) { return joint % 6 == 2 ? -4 : 0; });
    const bool tilted = -next.next_observation[5] <= std::cos(8 * std::numbers::pi / 180);
    EXPECT_EQ(next.end[0] == TANDEM_END_TERMINATED, tilted);
    falls += tilted ? 1 : 0;
  }
  EXPECT_GT(falls, 0);
  EXPECT_EQ(test.env.take_stats().scores.back(), falls);
}

TEST(Terms, RandomisationFillsItsRangeAndDoesNotBuildUp) {
  constexpr int kEnvs = 100;
  TestEnv test({"task.episode_seconds=0.02", "task.events.gains=null", "task.events.friction=null",
                R"(task.events={"mass": {"add": [1, 2]}, "gravity": {"z": [-1, 0]},
                   "friction": {"geoms": "FL", "scale": [1, 3]}, "armature": {"scale": [2, 3]}})"},
               {.envs = kEnvs});
  for (int t = 0; t < 3; ++t) test.step();
  for (const auto& [column, low, high] :
       {std::tuple{0, 7.921, 8.921}, {3, -10.81, -9.81}, {4, 0.4, 1.2}, {5, 0.02, 0.03}}) {
    std::vector<double> values(kEnvs);
    for (int env = 0; env < kEnvs; ++env)
      values[env] = row(test.env.physics().parameters, env)[column];
    std::sort(values.begin(), values.end());
    const double margin = (high - low) / 20;
    EXPECT_NEAR(values.front(), low + margin, margin) << column;
    EXPECT_NEAR(values.back(), high - margin, margin) << column;
  }
}

TEST(Terms, APushLastsAndPausesAsSet) {
  TestEnv test(
      {R"(task.events.push={"force": [9, 0, 0], "pause_seconds": 0.06, "seconds": 0.04})"});
  std::string pushes;
  for (int t = 0; t < 11; ++t) {
    test.step();
    pushes += test.env.physics().wrenches.data[0] != 0 ? '#' : '.';
  }
  EXPECT_EQ(pushes, "...##...##.");
}

TEST(Terms, NoiseComesBeforeScale) {
  TestEnv test({R"(task.observations.actor.last_action={"noise": 0.5, "scale": 10})"},
               {.envs = 20});
  const Step step = test.step();
  float largest = 0;
  for (int i = 0; i < 20 * 12; ++i) {
    largest = std::max(largest, std::abs(step.observation[i / 12 * 49 + 30 + i % 12]));
  }
  EXPECT_NEAR(largest, 4.75, 0.25);
}

TEST(Terms, ThePenaltyRampScalesOnlyNegativeWeights) {
  TestEnv test(
      {R"(task.curricula.penalty_ramp={"start": 0.5, "steps": 2})",
       R"(task.rewards={"alive": {"weight": 3}, "cost": {"term": "alive", "weight": -4}})"});
  for (const double cost : {-2, -3, -4, -4}) {
    test.step();
    const std::vector<double> rewards = test.env.take_stats().rewards;
    EXPECT_THAT(std::vector(rewards.end() - 2, rewards.end()), testing::ElementsAre(3, cost));
  }
}

}  // namespace
}  // namespace tandem
