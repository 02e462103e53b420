#include <cmath>

#include "support/test_env.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

// Short episodes, with every source of randomness.
const sdk::Texts kBusy{
    "task.episode_seconds=0.14", "task.observations.actor.joint_vel.noise=0.1",
    "task.commands.velocity.resample_seconds=0.04",
    R"(task.events={"mass": {"add": [-1, 2]}, "center_of_mass": {"x": [-0.05, 0.05]},
                          "friction": {"geoms": ["FL", "RR"], "scale": [0.5, 2]},
                          "armature": {"scale": [0.5, 2]}, "gravity": {"x": [-1, 1]},
                          "push": {"force": 50, "pause_seconds": [0.02, 0.06], "seconds": 0.04}})",
    R"(task.curricula={"penalty_ramp": {"steps": 10}})"};

std::vector<Step> play(TestEnv& test, int steps) {
  std::vector<Step> history(steps);
  for (Step& step : history)
    step = test.step([](int env, int joint) { return std::sin(env + joint); });
  return history;
}

TEST(VectorEnv, ResultsDependOnTheSeedAloneWhateverTheThreadsAndShards) {
  const auto history = [](const std::string& sim, int threads, uint64_t seed) {
    sdk::Texts settings = kBusy;
    settings.push_back("physics.plugin=" + sim);
    TestEnv test(settings, {.envs = 37, .threads = threads, .seed = seed, .stagger = true});
    return play(test, 10);
  };
  const std::vector<Step> expected = history("mujoco", 1, 5);
  EXPECT_TRUE(history("mujoco", 3, 5) == expected);
  EXPECT_TRUE(history("lanes", 2, 5) == expected);
  EXPECT_TRUE(history("self_threading", 2, 5) == expected);
  EXPECT_FALSE(history("mujoco", 1, 6) == expected);
}

TEST(VectorEnv, ALookaheadSeesEachObservationBeforeItIsDecidedOn) {
  for (const std::string sim : {"mujoco", "lanes", "self_threading"}) {
    for (const int envs : {1, 37}) {
      TestEnv test({"physics.plugin=" + sim, "task.episode_seconds=0.06"},
                   {.envs = envs, .threads = 2});
      const ptrdiff_t width = test.task.actor().width;
      std::vector<float> begun(envs * width);
      std::vector<float> finished(envs * width);
      std::array<TandemRange, Lookahead::kGroups> groups{};
      const auto copy = [&](const float* from, TandemRange rows, std::vector<float>& to) {
        std::copy_n(from + rows.first * width, rows.count * width, &to[rows.first * width]);
      };
      const Lookahead lookahead{[&](int group, TandemRange rows) {
                                  copy(test.env.observations()[0], groups[group] = rows, begun);
                                },
                                [&](int group) { copy(begun.data(), groups[group], finished); }};
      std::atomic<int> ready = 0;
      const auto decide = [&](const ActionRequest& request) {
        const auto [first, count, worker] = request.range;
        const float* seen = test.env.observations()[0] + first * width;
        if (std::equal(seen, seen + count * width, &finished[first * width])) ready += count;
      };
      test.env.rollout(5, decide, {}, test.never, &lookahead);
      EXPECT_EQ(ready, 5 * envs) << sim;
      EXPECT_EQ(groups[1].count > 0, envs > 1 && sim != "self_threading") << sim;
    }
  }
}

TEST(VectorEnv, ARestoredOneContinuesExactly) {
  const EnvOptions options{.envs = 6, .threads = 2, .seed = 1, .stagger = true};
  TestEnv original(kBusy, options);
  play(original, 5);
  Archive archive;
  original.env.save(archive);
  TestEnv restored(kBusy, options);
  restored.env.restore(archive);
  EXPECT_TRUE(play(restored, 12) == play(original, 12));
}

TEST(VectorEnv, ATimeLimitKeepsTheFinalObservationAndResets) {
  TestEnv test({"task.episode_seconds=0.04"});
  const std::vector<Step> steps = play(test, 3);
  EXPECT_THAT(steps[0].end, ElementsAre(TANDEM_END_NONE));
  EXPECT_EQ(steps[1].observation, steps[0].next_observation);
  EXPECT_THAT(steps[1].end, ElementsAre(TANDEM_END_TRUNCATED));
  // Joint positions, joint velocities and the last action.
  const auto joints = [](const std::vector<float>& row) { return std::vector(&row[6], &row[42]); };
  EXPECT_EQ(steps[1].next_observation[31], steps[1].action[1]);
  EXPECT_THAT(joints(steps[2].observation), Each(0));
}

TEST(VectorEnv, TerminationWinsOverTheTimeLimit) {
  TestEnv test({"task.episode_seconds=0.02", "task.terminations.low_base.height=1"});
  EXPECT_THAT(test.step().end, ElementsAre(TANDEM_END_TERMINATED));
  EXPECT_EQ(test.env.take_stats().terminated, 1);
}

TEST(VectorEnv, ADivergingOneIsCountedAndResetAndLeavesNoTrace) {
  for (const double poison : {std::nan(""), 1e30, 1e6}) {
    TestEnv healthy({}, {.envs = 3});
    TestEnv test({}, {.envs = 3});
    const Step expected = healthy.step();
    const Step step = test.step([&](int env, int) { return env == 1 ? poison : 0; });
    EXPECT_THAT(step.end, ElementsAre(TANDEM_END_NONE, TANDEM_END_DIVERGED, TANDEM_END_NONE));
    EXPECT_THAT(step.reward, ElementsAre(expected.reward[0], 0, expected.reward[2]));
    EXPECT_THAT(std::vector(&step.next_observation[49], &step.next_observation[98]), Each(0));
    const RolloutStats stats = test.env.take_stats();
    EXPECT_EQ(stats.diverged, 1);
    EXPECT_EQ(stats.steps, 2);

    const Step next = test.step();
    EXPECT_THAT(next.end, Each(TANDEM_END_NONE));
    EXPECT_EQ(next.reward[2], healthy.step().reward[2]);
  }
}

TEST(VectorEnv, AnEpisodeThatBeginsDivergedIsNotLearnedFrom) {
  TestEnv test({"task.events.reset_base.linear_velocity=1e12"});
  const Step step = test.step();
  EXPECT_THAT(step.critic_observation, Each(0));
  EXPECT_THAT(step.end, ElementsAre(TANDEM_END_DIVERGED));
}

TEST(VectorEnv, StaggeringSpreadsTheFirstTimeLimits) {
  TestEnv test({"task.episode_seconds=0.08"}, {.envs = 64, .stagger = true});
  for (const Step& step : play(test, 8)) {
    EXPECT_NEAR(std::count(step.end.begin(), step.end.end(), TANDEM_END_TRUNCATED), 16, 10);
  }
}

TEST(Task, WrongInputNamesTheFieldAndTheNearestChoice) {
  const auto error = [](const sdk::Texts& settings) { return refusal([&] { TestEnv{settings}; }); };
  EXPECT_THAT(error({R"(task.robot.joints=["FL_hip"])"}),
              AllOf(HasSubstr("task.robot.joints"), HasSubstr("mean \"FL_hip_joint\"")));
  EXPECT_THAT(error({R"(task.robot.joints=["root"])"}), HasSubstr("no hinge or slide"));
  EXPECT_THAT(error({"task.rewards.alife.weight=1"}), HasSubstr("mean \"alive\""));
  EXPECT_THAT(error({"task.rewards.pose.wieght=1"}), HasSubstr("mean \"weight\""));
  EXPECT_THAT(error({"task.reward.pose.weight=1"}), HasSubstr("mean \"rewards\""));
  EXPECT_THAT(error({"task.rewards.psoe=null"}), HasSubstr("mean \"pose\""));
  EXPECT_THAT(error({"task.rewards.pose=1"}), HasSubstr("expected an object"));
  EXPECT_THAT(error({"task.rewards.track_lin.frame=imv"}), HasSubstr("mean \"imu\""));
  EXPECT_THAT(error({"task.commands.gait=null"}), HasSubstr("needs \"gait\""));
  EXPECT_THAT(error({"task.control_dt=0.015"}), HasSubstr("whole times"));
  EXPECT_THAT(error({"task.events.mass.add=-100"}), HasSubstr("negative mass"));
  EXPECT_THAT(error({"task=" TEST_DATA "/arm.json", "task.terminations.tilt.degrees=9"}),
              HasSubstr("free joint"));
}

TEST(Task, AMissingCapabilityIsRefusedByName) {
  EXPECT_THAT(refusal([] { TestEnv({"physics.plugin=bare"}); }),
              AllOf(HasSubstr("events.gains"), HasSubstr("cannot randomise kp")));
}

TEST(Random, HasTheRightMomentsAndIndependentStreams) {
  constexpr int kCount = 100000;
  double sum = 0;
  double squares = 0;
  double across_envs = 0;
  double across_steps = 0;
  for (int i = 0; i < kCount; ++i) {
    sdk::Random random(7, i / 300, i % 300);
    const double first = random.normal();
    sum += first;
    squares += std::pow(random.normal(), 2);
    across_envs += first * sdk::Random(7, i / 300 + 1, i % 300).normal();
    across_steps += first * sdk::Random(7, i / 300, i % 300 + 1).normal();
  }
  for (const double zero : {sum, squares - kCount, across_envs, across_steps}) {
    EXPECT_NEAR(zero / kCount, 0, 0.02);
  }
}

}  // namespace
}  // namespace tandem
