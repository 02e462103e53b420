// Replay and its transfers, on a device that runs behind the host. Every value of a row is made
// from the row's number, so a torn or misplaced row shows.
#include <cmath>
#include <set>
#include <thread>

#include "host/config.hpp"
#include "pipeline/feed.hpp"
#include "pipeline/ring.hpp"
#include "support/helpers.hpp"

namespace tandem {
namespace {

Schema test_schema() {
  auto plan = sdk::sized<TandemPlan>();
  plan.extra_width = 1;
  return {{{{"actor", 3, kActorGroup}, {"critic", 4, kCriticGroup}}, 2}, plan};
}
const Schema kSchema = test_schema();
constexpr double kGamma = 0.5;

float value_of(int64_t row, int column) { return static_cast<float>(row * 8 + column); }
float reward_of(int64_t row) { return static_cast<float>(row % 7); }
uint8_t end_of(int64_t row) {
  const int64_t drawn = sdk::Random(1, row).below(12);
  return drawn <= TANDEM_END_DIVERGED ? drawn : 0;
}

void fill(const Columns& rollout, int64_t first, int64_t rows) {
  for (int64_t i = 0; i < rows; ++i) {
    for (const int column : rollout.indices()) {
      const ColumnSpec& spec = rollout.spec(column);
      if (spec.is_scalar()) continue;
      std::fill_n(rollout.data(column) + i * spec.width, spec.width, value_of(first + i, column));
    }
    rollout.data(Quantity::kReward)[i] = reward_of(first + i);
    rollout.data<uint8_t>(Quantity::kEnd)[i] = end_of(first + i);
  }
}

// The first and last step of row `i`, whose columns must agree on them.
RowSpan steps_of(const TandemExperience& batch, int64_t i) {
  // In the schema's order.
  const std::array columns{batch.observation,
                           batch.next_observation,
                           batch.critic_observation,
                           batch.next_critic_observation,
                           batch.action,
                           batch.extra};
  const auto values = [&](int column) {
    return sdk::elements<float>(columns[column]) + i * kSchema.columns()[column].width;
  };
  const auto first = static_cast<int64_t>(*values(0) / 8);
  const auto last = static_cast<int64_t>(*values(1) / 8);
  for (int column = 0; column < std::ssize(columns); ++column) {
    const ColumnSpec& spec = kSchema.columns()[column];
    const float expected =
        value_of(spec.quantity == Quantity::kNextObservation ? last : first, column);
    EXPECT_EQ(std::count(values(column), values(column) + spec.width, expected), spec.width);
  }
  EXPECT_EQ(sdk::elements<uint8_t>(batch.end)[i], end_of(last));
  return {first, last};
}

TandemPlan off_policy(int envs, int steps, int replay_steps, int return_steps) {
  auto plan = sdk::sized<TandemPlan>();
  plan.schedule = TANDEM_SCHEDULE_OFF_POLICY;
  plan.envs = envs;
  plan.steps = steps;
  plan.cycles = 1;
  plan.replay_steps = replay_steps;
  plan.batches = 16;
  plan.batch_rows = 2;
  plan.return_steps = return_steps;
  plan.gamma = kGamma;
  return plan;
}

// Checks each drawn row against a direct reckoning, where rows up to `end` have been collected.
void check_draws(const TandemExperience& batch, const TandemPlan& plan, int64_t end) {
  for (int i = 0; i < plan.batches * plan.batch_rows; ++i) {
    const auto [first, last] = steps_of(batch, i);
    EXPECT_GE(first, end - int64_t{plan.replay_steps} * plan.envs);
    double reward = 0;
    int length = 0;
    for (int64_t row = first; length < plan.return_steps && row < end; row += plan.envs) {
      if (end_of(row) == TANDEM_END_DIVERGED) break;
      reward += std::pow(kGamma, length++) * reward_of(row);
      if (end_of(row) != TANDEM_END_NONE) break;
    }
    EXPECT_GT(length, 0);
    EXPECT_EQ(last, first + int64_t{plan.envs} * (length - 1));
    EXPECT_EQ(sdk::elements<float>(batch.reward)[i], reward);
    EXPECT_EQ(sdk::elements<float>(batch.discount)[i], std::pow(kGamma, length));
  }
}

class ReplayTest : public testing::TestWithParam<ReplayPlace> {
 protected:
  ReplayTest() { device.bind(1); }
  bool on_device() const { return GetParam() == ReplayPlace::kDevice; }
  void await(const ExperienceSlot& slot) const {
    sdk::call(device.api().synchronize, slot.arrived.get());
  }
  void append(Replay& replay, int64_t first) const {
    const int64_t rows = replay.shape().rollout_rows();
    const Columns rollout(device, TANDEM_MEMORY_HOST, kSchema, rollout_columns, rows);
    fill(rollout, first, rows);
    replay.append(first, rollout, device.stream());
    device.synchronize();
  }
  // The first steps of many draws, which must not reach over a gap.
  std::set<int64_t> drawn(const Replay& replay) const {
    constexpr int kDraws = 400;
    BatchBuffers batch(device, kSchema, kDraws, on_device());
    replay.sample(sdk::Random(1), kDraws, 3, kGamma, batch, device.stream());
    device.synchronize();
    std::set<int64_t> rows;
    for (int i = 0; i < kDraws; ++i) {
      const auto [first, last] = steps_of(batch.for_learner().view(1, kDraws), i);
      for (int64_t row = first; row <= last; row += replay.shape().envs) rows.insert(row);
    }
    return rows;
  }
  static std::set<int64_t> valid(std::initializer_list<RowSpan> spans) {
    std::set<int64_t> rows;
    for (const RowSpan& span : spans) {
      for (int64_t row = span.first; row < span.end; ++row) {
        if (end_of(row) != TANDEM_END_DIVERGED) rows.insert(row);
      }
    }
    return rows;
  }

  const Catalog catalog{sdk::Texts{TEST_PLUGINS}};
  Config config{{"", "", {{"plugin", "delayed"}, {"copy_ms", 0.02}}}};
  const Device device{catalog, config.root()};
};

INSTANTIATE_TEST_SUITE_P(Places, ReplayTest,
                         testing::Values(ReplayPlace::kHost, ReplayPlace::kDevice),
                         [](const auto& info) { return info.index == 0 ? "Host" : "Device"; });

TEST_P(ReplayTest, KeepsExactlyTheNewestRows) {
  Replay replay(device, kSchema, {4, 1, 10, 0, on_device()});
  for (const int first : {0, 4, 8}) append(replay, first);
  EXPECT_EQ(drawn(replay), valid({{2, 12}}));
  for (const int first : {12, 16}) append(replay, first);
  EXPECT_EQ(drawn(replay), valid({{10, 20}}));
}

TEST_P(ReplayTest, LoadsWhatWasSavedAcrossTheWrapAndNeverDrawsOverAGap) {
  Replay saved(device, kSchema, {2, 2, 24, 0, on_device()});
  for (int first = 0; first < 32; first += 4) append(saved, first);
  Replay loaded(device, kSchema, {2, 2, 24, 4, on_device()});
  for (const RowSpan rows : {RowSpan{8, 18}, {21, 30}}) loaded.load(rows, saved.save(rows));
  append(loaded, 32);
  EXPECT_EQ(loaded.live_rows(), 6 + 9 + 4);
  EXPECT_EQ(drawn(loaded), valid({{12, 18}, {21, 30}, {32, 36}}));
}

TEST_P(ReplayTest, StagesTheNewestRolloutsSideBySideAndUnchanged) {
  TandemPlan plan = off_policy(2, 3, 0, 0);
  plan.schedule = TANDEM_SCHEDULE_ASYNC_ON_POLICY;
  plan.staged_rollouts = 3;
  const FeedLayout layout(device, plan, kSchema, 1, GetParam());
  ExperienceSlot slot(device, layout);
  Feed feed(device, layout, 1);
  for (int64_t cycle = 0; cycle < 9; ++cycle) {
    fill(slot.rollout, cycle * 6, 6);
    feed.deliver(cycle, slot);
    await(slot);
    const int64_t staged = std::min<int64_t>(cycle + 1, 3);
    ASSERT_THAT(sdk::shape_of(slot.to_learn->action), testing::ElementsAre(3, 2 * staged, 2));
    for (int64_t i = 0; i < 6 * staged; ++i) {
      const int64_t step = i / (2 * staged);
      const int64_t env = i % (2 * staged);
      const int64_t row = (cycle + 1 - staged + env / 2) * 6 + step * 2 + env % 2;
      const auto [first, last] = steps_of(*slot.to_learn, i);
      EXPECT_EQ(std::pair(first, last), std::pair(row, row));
      EXPECT_EQ(sdk::elements<float>(slot.to_learn->reward)[i], reward_of(row));
    }
  }
}

TEST_P(ReplayTest, BatchesAndSavedRowsStayWholeWhileTheCollectorRunsAhead) {
  constexpr int64_t kCycles = 60;
  sdk::Random random(2);
  for (int trial = 0; trial < 5; ++trial) {
    const auto some = [&](int most) { return 1 + static_cast<int>(random.below(most)); };
    TandemPlan plan = off_policy(3 + some(4), some(3), some(9), some(4));
    const int64_t rows = int64_t{plan.envs} * plan.steps;
    plan.observes = 1;
    const FeedLayout layout(device, plan, kSchema, some(3), GetParam());
    Ring<ExperienceSlot> ring(layout.slots, device, layout);
    Feed feed(device, layout, trial);
    std::jthread collector([&] {
      for (int64_t cycle = 0; cycle < kCycles; ++cycle) {
        ExperienceSlot& slot = ring.begin_write();
        fill(slot.rollout, cycle * rows, rows);
        feed.deliver(cycle, slot);
        ring.end_write();
      }
    });
    const StopFlag never = false;
    for (int64_t end = rows; end <= kCycles * rows; end += rows) {
      const ExperienceSlot& slot = ring.begin_read(never);
      await(slot);
      for (int64_t i = 0; i < rows; ++i) {
        EXPECT_EQ(steps_of(*slot.to_observe, i).first, end - rows + i);
      }
      check_draws(*slot.to_learn, plan, end);
      ring.end_read();
      if (random.below(4) != 0 || end == rows) continue;

      // As after an abandoned iteration: the rows that were live a cycle ago.
      const RowSpan live{std::max<int64_t>(end - rows - layout.replay.capacity, 0), end - rows};
      std::vector<float> extra(live.size());
      feed.replay()->save(live).get("extra", *sdk::TensorView(extra.data(), {live.size(), 1}));
      for (int64_t i = 0; i < live.size(); ++i) {
        EXPECT_EQ(extra[i], value_of(live.first + i, kSchema.find(Quantity::kExtra)));
      }
    }
  }
}

}  // namespace
}  // namespace tandem
