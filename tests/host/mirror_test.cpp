// A task's mirrors against a physically mirrored robot.
#include <fmt/format.h>

#include "env/task_mirrors.hpp"
#include "support/test_env.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

using Floats = std::vector<float>;

Floats reflect(const sdk::Mirror& mirror, const Floats& values) {
  Floats image;
  for (size_t i = 0; i < mirror.source.size(); ++i) {
    image.push_back(mirror.sign[i] * values[mirror.source[i]]);
  }
  return image;
}

TEST(Mirror, AMirroredRobotSeesTheMirrorImage) {
  // Sideways signs are the second robot's opposites. Its clock's offsets lie half a cycle on.
  const auto robot = [](const char* sign, const char* offsets) {
    const auto sideways = [&](const char* field, double value) {
      return fmt::format("task.{}={}{}", field, sign, value);
    };
    return sdk::Texts{
        "task.events.gains=null",
        R"(task.events.reset_base={"x":0,"y":0,"linear_velocity":0,"angular_velocity":0})",
        "task.commands.velocity.x=0.5",
        "task.commands.gait.random_start=false",
        sideways("events.reset_base.yaw", 0.7),
        sideways("commands.velocity.y", 0.2),
        sideways("commands.velocity.yaw", 0.3),
        fmt::format("task.observations.actor.gait_phase.offsets={}", offsets)};
  };
  TestEnv first(robot("", "[0, 0.5]"));
  TestEnv second(robot("-", "[0.5, 0]"));
  ASSERT_EQ(mirror_problem(first.task), "");

  // The model is symmetric but for small products of inertia.
  sdk::Random random(1);
  Floats action(12);
  for (float& value : action) value = random.normal();
  const Floats mirrored = reflect(action_mirror(first.task), action);
  for (int t = 0; t < 10; ++t) {
    const Step one = first.step([&](int, int joint) { return action[joint]; });
    const Step other = second.step([&](int, int joint) { return mirrored[joint]; });
    const Floats image = reflect(mirror_of(first.task.critic()), one.next_critic_observation);
    EXPECT_THAT(other.next_critic_observation, testing::Pointwise(testing::FloatNear(0.02), image));
    EXPECT_EQ(reflect(mirror_of(first.task.critic()), image), one.next_critic_observation);
    EXPECT_EQ(reflect(mirror_of(first.task.actor()), one.next_observation),
              Floats(image.begin(), image.begin() + 49));
  }
}

TEST(Mirror, WhatPreventsOneIsNamed) {
  const auto problem = [](const char* setting) { return mirror_problem(TestEnv({setting}).task); };
  EXPECT_THAT(problem("task.robot.mirror=null"), HasSubstr("add task.robot.mirror"));
  EXPECT_THAT(problem("task.robot.default_pos=0.1"), HasSubstr("task.robot.default_pos"));
  EXPECT_THAT(problem(R"(task.observations.actor.command={"command": "gait"})"),
              HasSubstr("actor/command"));
  EXPECT_THAT(refusal([&] { problem(R"(task.robot.mirror.negate=["FL_hip"])"); }),
              AllOf(HasSubstr("task.robot.mirror.negate"), HasSubstr("FL_hip_joint")));
  EXPECT_THAT(refusal([&] { problem(R"(task.robot.mirror.right=["FR_hip_joint"])"); }),
              HasSubstr("one joint for each"));
}

}  // namespace
}  // namespace tandem
