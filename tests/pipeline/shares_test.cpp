// A learner's environments, shared out among collectors and joined again.
#include <set>

#include <numeric>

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
      const std::vector<EnvSlice> slices = roles_of(learner, ranks, learners).slices(envs);
      int next = 0;
      for (const EnvSlice& slice : slices) {
        const Roles theirs = roles_of(slice.rank, ranks, learners);
        EXPECT_TRUE(!theirs.learns() && collectors.insert(slice.rank).second);
        EXPECT_EQ(theirs.learner(), learner);
        EXPECT_EQ(theirs.own_slice(envs).first, next);
        EXPECT_NEAR(slice.count, slices.front().count, 1);
        next += slice.count;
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
  constexpr EnvSlice kShare{1, 2, kEnvs};
  constexpr int kAllEnvs = 9;
  const Catalog catalog({TEST_PLUGINS});
  Config config({"", "", {{"plugin", "staged"}}});
  const Device device(catalog, config.root());
  TestEnv test({"task.episode_seconds=0.1", "task.observations.own.joint_vel={}",
                "task.observations.later.joint_pos={}"},
               {.envs = kEnvs, .stagger = true, .groups = {0, 1, 2, 3}});
  const sdk::TextList stores({"critic", "own"});
  const sdk::TextList stores_next({"actor", "critic", "later"});
  auto plan = sdk::sized<TandemPlan>();
  plan.names_groups = 1;
  plan.stores = stores.value();
  plan.stores_next = stores_next.value();
  plan.hidden_width = 2;
  const Schema schema(Spaces::of(test.task), plan);
  const StopFlag never = false;
  for (const int64_t steps : {1, 2, 12}) {
    const Columns own(device, TANDEM_MEMORY_HOST, schema, rollout_columns, steps * kEnvs, kEnvs);
    std::iota(own.data(Quantity::kInitialHidden),
              own.data(Quantity::kInitialHidden) + ptrdiff_t{2} * kEnvs, 1.0F);
    test.env.rollout(
        static_cast<int>(steps),
        [&](const ActionRequest& one) { act_at_random(one, test.task.action_width(), 1); },
        record_into(own), never);

    const std::string message = pack_rollout(own, steps, kEnvs);
    const Columns all(device, TANDEM_MEMORY_HOST, schema, rollout_columns, steps * kAllEnvs,
                      kAllEnvs);
    unpack_rollout(message, all, steps, kAllEnvs, kShare);
    for (const int column : own.indices()) {
      for (int64_t step = 0; step < (own.spec(column).is_per_env() ? 1 : steps); ++step) {
        EXPECT_EQ(bytes_of(all, column, step * kAllEnvs + kShare.first, kEnvs),
                  bytes_of(own, column, step * kEnvs, kEnvs));
      }
    }
    if (steps == 12) {
      EXPECT_LT(message.size(), 0.75 * schema.row_bytes() * 12 * kEnvs);
    }
    EXPECT_THROW(unpack_rollout(message + "x", all, steps, kAllEnvs, kShare), sdk::Error);
    EXPECT_THROW(unpack_rollout(message.substr(1), all, steps, kAllEnvs, kShare), sdk::Error);
  }
}

TEST(Schema, GroupsWithTheSameValuesShareAColumn) {
  const TestEnv test({"task.observations.critic.base_lin_vel=null"});
  const Schema schema(Spaces::of(test.task), sdk::sized<TandemPlan>());
  EXPECT_EQ(schema.groups()[kCriticGroup].observation, schema.groups()[kActorGroup].observation);
  EXPECT_EQ(schema.groups()[kCriticGroup].next_observation,
            schema.groups()[kActorGroup].next_observation);
  EXPECT_EQ(schema.row_bytes(), sizeof(float) * (2 * 49 + 12 + 2) + 1);
}

TEST(SavedRows, CarryEpisodesIntoAnotherShareAndBack) {
  constexpr int kEnvs = 7;
  TestEnv whole({}, {.envs = kEnvs});
  Archive saved;
  whole.env.save(saved);

  Archive joined;
  for (const EnvSlice slice : {EnvSlice{1, 0, 3}, EnvSlice{2, 3, 4}}) {
    TestEnv part({}, {.envs = slice.count, .seed = 5});
    part.env.restore(slice_rows(saved, slice, kEnvs));
    Archive state;
    part.env.save(state);
    append_rows(joined, state, slice, kEnvs);
  }
  for (const char* name : {"env/observation", "env/commands", "physics/qpos", "physics/qvel"}) {
    EXPECT_EQ(joined.at(name).shape, saved.at(name).shape);
    EXPECT_EQ(joined.at(name).bytes, saved.at(name).bytes) << name;
  }
  EXPECT_FALSE(joined.tensors.contains(Batch::kEngineState));
  EXPECT_TRUE(slice_rows(joined, {1, 0, 3}, kEnvs).tensors.contains(Batch::kEngineState));
  EXPECT_FALSE(slice_rows(joined, {1, 0, 4}, kEnvs).tensors.contains(Batch::kEngineState));
}

}  // namespace
}  // namespace tandem
