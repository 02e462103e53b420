// A learner's environments, shared out among collectors and joined again.
#include <set>

#include "host/config.hpp"
#include "pipeline/collector.hpp"
#include "pipeline/rollout_message.hpp"
#include "pipeline/saved_rows.hpp"
#include "support/test_env.hpp"

namespace tandem {
namespace {

// As `rank` sees them, with no plugin behind.
Roles roles_of(int rank, int ranks, int learners) {
  TandemGroupInfo info{sizeof(info), rank, ranks};
  TandemCommApi api{};
  api.describe = [](const TandemGroup* group) {
    return reinterpret_cast<const TandemGroupInfo*>(group);
  };
  Roles roles;
  roles.all = Group(api, reinterpret_cast<TandemGroup*>(&info));
  roles.learners = learners;
  return roles;
}

TEST(Shares, GiveEachEnvironmentToOneCollectorThatKnowsIt) {
  sdk::Random random(1);
  const auto between = [&](int low, int high) {
    return low + static_cast<int>(random.below(high - low + 1));
  };
  for (int round = 0; round < 200; ++round) {
    const int learners = between(1, 5);
    const int ranks = learners + between(learners, 20);
    const int envs = between(20, 100);
    std::set<int> collectors;
    for (int learner = 0; learner < learners; ++learner) {
      const std::vector<Share> shares = roles_of(learner, ranks, learners).shares(envs);
      int next = 0;
      for (const Share& share : shares) {
        const Roles theirs = roles_of(share.rank, ranks, learners);
        EXPECT_TRUE(!theirs.learns() && collectors.insert(share.rank).second);
        EXPECT_EQ(theirs.learner(), learner);
        EXPECT_EQ(theirs.own_share(envs).first, next);
        EXPECT_NEAR(share.count, shares.front().count, 1);
        next += share.count;
      }
      EXPECT_EQ(next, envs);
    }
    EXPECT_EQ(std::ssize(collectors), ranks - learners);
  }
}

std::string bytes_of(const Columns& rollout, int column, int64_t first, int64_t count) {
  const sdk::TensorView rows = rollout[column].rows(first, count);
  return {sdk::elements<char>(*rows), sdk::byte_size(*rows)};
}

TEST(RolloutMessage, RestoresEveryColumnOfRealRolloutsFromFewerBytes) {
  constexpr int kEnvs = 5;
  constexpr Share kShare{1, 2, kEnvs};
  constexpr int kAllEnvs = 9;
  const Catalog catalog({TEST_PLUGINS});
  Config config({"", "", {{"plugin", "staged"}}});
  const Device device(catalog, config.root());
  TestEnv test({"task.episode_seconds=0.1"}, {.envs = kEnvs, .stagger = true});
  const RowWidths widths{test.task.observation_width(), test.task.critic_observation_width(),
                         test.task.action_width(), 0};
  const StopFlag never = false;
  for (const int64_t steps : {1, 2, 12}) {
    const Columns own(device, TANDEM_MEMORY_HOST, widths, steps * kEnvs, kStepColumns);
    const Transitions record = record_into(own);
    test.env.rollout(
        static_cast<int>(steps), [&](const ActionRequest& one) { act_at_random(one, widths.action, 1); },
        &record, never);

    const std::string message = pack_rollout(own, steps, kEnvs);
    const Columns all(device, TANDEM_MEMORY_HOST, widths, steps * kAllEnvs, kStepColumns);
    unpack_rollout(message, all, steps, kAllEnvs, kShare);
    for (int column = kStepColumns.first; column < kStepColumns.end; ++column) {
      for (int64_t step = 0; step < steps; ++step) {
        EXPECT_EQ(bytes_of(all, column, step * kAllEnvs + kShare.first, kEnvs),
                  bytes_of(own, column, step * kEnvs, kEnvs));
      }
    }
    if (steps == 12) {
      EXPECT_LT(message.size(), 0.7 * widths.bytes() * 12 * kEnvs);
    }
    EXPECT_THROW(unpack_rollout(message + "x", all, steps, kAllEnvs, kShare), sdk::Error);
    EXPECT_THROW(unpack_rollout(message.substr(1), all, steps, kAllEnvs, kShare), sdk::Error);
  }
}

TEST(SavedRows, CarryEpisodesIntoAnotherShareAndBack) {
  constexpr int kEnvs = 7;
  TestEnv whole({}, {.envs = kEnvs});
  Archive saved;
  whole.env.save(saved);

  Archive joined;
  for (const Share share : {Share{1, 0, 3}, Share{2, 3, 4}}) {
    TestEnv part({}, {.envs = share.count, .seed = 5});
    part.env.restore(cut_rows(saved, share, kEnvs));
    Archive state;
    part.env.save(state);
    append_rows(joined, state, share, kEnvs);
  }
  for (const char* name : {"env/observation", "env/commands", "physics/qpos", "physics/qvel"}) {
    EXPECT_EQ(joined.at(name).shape, saved.at(name).shape);
    EXPECT_EQ(joined.at(name).bytes, saved.at(name).bytes) << name;
  }
  EXPECT_FALSE(joined.tensors.contains(Batch::kEngineState));
  EXPECT_TRUE(cut_rows(joined, {1, 0, 3}, kEnvs).tensors.contains(Batch::kEngineState));
  EXPECT_FALSE(cut_rows(joined, {1, 0, 4}, kEnvs).tensors.contains(Batch::kEngineState));
}

}  // namespace
}  // namespace tandem
