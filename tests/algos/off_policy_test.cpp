// The off-policy formulas on worked examples, and FastSAC, FlashSAC and FastTD3 as a whole.
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/record_function.h>

#include "off_policy/off_policy_math.hpp"
#include "support/test_learner.hpp"

namespace tandem::algos {
namespace {

Floats projected(float reward, float discount) {
  return to_vector(Support({-2, 2}, 5, at::kCPU)
                       .project(row({0.1, 0.2, 0.4, 0.2, 0.1}), of({reward}), of({discount})));
}

TEST(Projection, SharesMassBetweenNeighbours) {
  EXPECT_THAT(projected(0.5, 0.9), near({0.03, 0.15, 0.32, 0.32, 0.18}));
  EXPECT_THAT(projected(0.5 + 0.9 * 0.5, 0.9), near({0, 0.085, 0.225, 0.42, 0.27}));
}
TEST(Projection, LosesNoMassOnExactAtoms) {
  EXPECT_THAT(projected(1, 0.5), near({0, 0, 0.2, 0.6, 0.2}));
  EXPECT_THAT(projected(7, 0), near({0, 0, 0, 0, 1}));
  EXPECT_THAT(projected(-7, 0), near({1, 0, 0, 0, 0}));
}
TEST(Projection, KeepsEveryRowsMassAndMeanInAHugeBatch) {
  constexpr int kRows = 65536;
  const Support support({-20, 20}, 501, at::kCPU);
  const Tensor probs = noise({1, 501}, 1).softmax(1).expand({kRows, -1});
  const Tensor reward = noise({kRows}, 2);
  const Tensor result = support.project(probs, reward, at::full({kRows}, 0.5));
  EXPECT_LT((result.sum(1) - 1).abs().max().item<float>(), 1e-5);
  EXPECT_LT((support.mean(result) - reward - support.mean(probs) / 2).abs().max().item<float>(),
            1e-4);
}

TEST(Support, TakesEachRowsWholeLowerDistribution) {
  const Tensor three = of({0.5, 0, 0.5, 0, 0.2, 0.8}).view({2, 1, 3});
  EXPECT_THAT(to_vector(Support({-1, 1}, 3, at::kCPU).min_by_mean(three)), near({0.5, 0, 0.5}));
  // Q1 = (1, 4) and Q2 = (2, 3).
  const Support support({0, 5}, 2, at::kCPU);
  const Tensor high = of({1, 4, 2, 3}).view({2, 2}) / 5;
  EXPECT_THAT(to_vector(support.mean(support.min_by_mean(at::stack({1 - high, high}, 2)))),
              near({1, 3}));
}

TEST(SquashedGaussian, HasTheJacobianAndTheScaleInItsDensity) {
  // Within (-2, 2), these raw values give ln sigma = (-1, 0).
  const Tensor output = row({0.5, -1, std::atanh(-0.5F), 0});
  const SquashedSample sample = sample_squashed(output, row({1, -0.5}), {-2, 2}, 0);
  EXPECT_THAT(to_vector(sample.action), near({0.700295, -0.905148}));
  EXPECT_NEAR(sample.log_prob.item<float>(), 0.92216, 1e-5);
  EXPECT_NEAR(
      sample_squashed(output, row({1, -0.5}), {-2, 2}, 2 * std::log(2)).log_prob.item<float>(),
      -0.46414, 1e-5);
  EXPECT_THAT(to_vector(tanh_log_jacobian(of({10, -10}))), near({-18.6137, -18.6137}, 1e-4));
}

TEST(Temperature, RisesWhenEntropyIsBelowItsTarget) {
  for (const double entropy : {-1.0, 1.0}) {
    Temperature temperature(0.01, 0, {}, at::kCPU);
    temperature.step(at::full({}, entropy), at::full({}, 0.1), {});
    EXPECT_NEAR(temperature.value().item<float>(), 0.01 * std::exp(-0.1 * entropy), 1e-6);
  }
}

TEST(Rate, FallsAlongHalfACosine) {
  EXPECT_THAT(to_vector(cosine_schedule(of({0, 50, 100, 300}), 3e-4, 1.5e-4, 100)),
              near({3e-4, 2.25e-4, 1.5e-4, 1.5e-4}, 1e-9));
}

TEST(Smoothing, ClipsTheNoiseAndThenTheAction) {
  EXPECT_THAT(to_vector(smooth_action(of({0.9, 0.9}), of({-5, 5}), 0.2, 0.5)), near({0.4, 1}));
}

// The published settings, with small networks.
TestLearner small(TestLearner::Make make, const Json& changes = Json::object()) {
  Json settings = make == make_flashsac
                      ? Json{{"actor_width", 4}, {"critic_width", 4}}
                      : Json{{"actor_hidden", {8}}, {"critic_hidden", Json::array()}};
  settings.update(changes);
  return {make, settings, "reference"};
}

// Critics that ignore their input and value everything at 1 and 3, on the atoms 0 and 4.
TestLearner with_fixed_critics(TestLearner::Make make, Json changes) {
  changes.update({{"atoms", 2}, {"support", {0, 4}}, {"learning_rate", 0}, {"normalize", false}});
  TestLearner learner = small(make, changes);
  auto state = learner.state();
  const Tensor weight = at::zeros({20});
  const Tensor bias = of({0.75, 0.25, 0.25, 0.75}).log();
  state["critics/layer_1_of_1/weight"] = to_vector(weight);
  state["critics/layer_1_of_1/bias"] = to_vector(bias);
  state["target_critics"] = to_vector(at::cat({weight, bias}));
  learner.load(state);
  return learner;
}

std::map<std::string, double> update_without_reward(const TestLearner& learner, double discount = 1,
                                                    int end = TANDEM_END_NONE) {
  const Batch batch = learner.collect(64, 1);
  batch.reward.zero_();
  batch.discount.fill_(discount);
  batch.end.fill_(end);
  return learner.update(batch);
}

const double kOwnEntropy = -0.75 * std::log(0.75) - 0.25 * std::log(0.25);
const double kCrossEntropy = -0.75 * std::log(0.25) - 0.25 * std::log(0.75);

TEST(FastSac, AveragesItsCriticsAndKeepsTheirTargetsApart) {
  auto metrics =
      update_without_reward(with_fixed_critics(make_fastsac, {{"initial_temperature", 1e-12}}));
  EXPECT_NEAR(metrics["actor_loss"], -2, 1e-5);
  EXPECT_NEAR(metrics["critic_loss"], 2 * kOwnEntropy, 1e-5);
}

TEST(FastSac, AddsDiscountedEntropyToItsTargetsUnlessTheEpisodeTerminated) {
  // The scale makes entropy positive, and the discount keeps the targets within the support.
  const TestLearner learner =
      with_fixed_critics(make_fastsac, {{"initial_temperature", 0.1}, {"action_scale", 100}});
  auto metrics = update_without_reward(learner, 0.5, TANDEM_END_TRUNCATED);
  EXPECT_NEAR(metrics["entropy"], 2 * (std::log(100 * 0.082085) + 1.4189), 0.4);
  EXPECT_NEAR(metrics["value"], 0.5 * (2 + 0.1 * metrics["entropy"]), 1e-5);
  EXPECT_EQ(update_without_reward(learner, 0.5, TANDEM_END_TERMINATED)["value"], 0);
}

TEST(FastSac, ANewActorHasMeanZeroAndTheMiddleDeviation) {
  const TestLearner learner = small(make_fastsac);
  Actor actor = learner.actor(5);
  const auto policy = learner.learner->snapshot();
  EXPECT_THAT(to_vector(actor.act(*policy, noise({5, 3}, 1), false)), testing::Each(0));
  const Tensor action = actor.act(*policy, noise({5, 3}, 1), true);
  EXPECT_THAT(to_vector(action.atanh() / actor.state.slice(1, 0, 2)), near(Floats(10, 0.082085)));
}

TEST(FastSac, ReachesAConstantRewardsReturnOrShowsThatTheSupportCutsIt) {
  for (const double reward : {0.3, 1.0}) {
    const TestLearner learner = small(make_fastsac, {{"initial_temperature", 1e-12},
                                                     {"learning_rate", 0.2},
                                                     {"final_rate_share", 0.1},
                                                     {"decay_updates", 1000},
                                                     {"tau", 1},
                                                     {"actor_period", 10000},
                                                     {"actor_rate_share", 0},
                                                     {"atoms", 21},
                                                     {"weight_decay", 0}});
    const Batch batch = learner.collect(2, 1200);
    for (const Tensor& column : {batch.observation, batch.next_observation, batch.action})
      column.zero_();
    batch.reward.fill_(reward);
    auto metrics = learner.update(batch);
    EXPECT_NEAR(metrics["value"], reward < 1 ? 10 : 20, 0.3);
    EXPECT_NEAR(metrics["edge_mass"], reward < 1 ? 0 : 1, 0.05);
  }
}

TEST(FastSac, SymmetryEqualsLearningFromRowsAndTheirImages) {
  const TestLearner symmetric =
      small(make_fastsac,
            {{"symmetry", true}, {"equivariant", false}, {"normalize", true}, {"batch_rows", 16}});
  const TestLearner plain = small(make_fastsac, {{"normalize", true}});
  EXPECT_EQ(symmetric.learner->plan().batch_rows, 8);
  const Batch half = plain.collect(8);
  half.end[1][2] = int{TANDEM_END_TERMINATED};
  const auto with_image = [](const Tensor& seen) {
    return at::cat({seen, TestLearner::mirrored(seen)}, 1);
  };
  symmetric.update(half);
  plain.update({with_image(half.observation), with_image(half.next_observation),
                half.reward.repeat({1, 2}), half.end.repeat({1, 2}),
                at::cat({half.action, half.action.flip(2)}, 1), half.extra,
                half.discount.repeat({1, 2})});
  for (const auto& [name, values] : plain.state())
    EXPECT_THAT(symmetric.state()[name], near(values)) << name;
}

TEST(FastTd3, TeachesBothCriticsTheLowerOneUnlessToldOtherwise) {
  auto clipped = update_without_reward(with_fixed_critics(make_fasttd3, Json::object()));
  EXPECT_NEAR(clipped["actor_loss"], -1, 1e-5);
  EXPECT_NEAR(clipped["critic_loss"], kOwnEntropy + kCrossEntropy, 1e-5);
  auto apart =
      update_without_reward(with_fixed_critics(make_fasttd3, {{"clipped_double_q", false}}));
  EXPECT_NEAR(apart["actor_loss"], -2, 1e-5);
}

TEST(FastTd3, AnEnvironmentsDeviationChangesOnlyAtItsReset) {
  const TestLearner learner = small(make_fasttd3);
  Actor actor = learner.actor(50);
  const auto deviations = [&] {
    const Tensor action = actor.act(*learner.learner->snapshot(), noise({50, 3}, 1), true);
    EXPECT_LE(action.abs().max().item<float>(), 1);
    actor.advance();
    return to_vector(actor.state.flatten().slice(0, 0, 50));
  };
  Floats first = deviations();
  EXPECT_THAT(first, testing::Each(AllOf(testing::Ge(0.202), testing::Le(0.803))));
  learner.update(learner.collect(8));
  actor.episode_step[7] = 0;
  const Floats second = deviations();
  EXPECT_NE(second[7], first[7]);
  first[7] = second[7];
  EXPECT_EQ(second, first);
}

TEST(FlashSac, KeepsItsWeightsAtUnitScale) {
  const TestLearner learner = small(make_flashsac, {{"learning_rate", 0.1}});
  const auto before = learner.state();
  learner.update(learner.collect(8));
  auto state = learner.state();
  for (const char* name : {"actor/block_2_of_2/widen/weight", "actor/head/weight",
                           "critics/block_1_of_2/widen/weight", "critics/head/weight"}) {
    EXPECT_NE(state[name], before.at(name));
    EXPECT_THAT(to_vector(of(state[name]).view({-1, 4}).norm(2, 1)),
                testing::Each(testing::FloatNear(1, 1e-5)));
  }
  EXPECT_THAT(to_vector(of(state["critics/final_gain"]).view({2, 4}).square().sum(1)),
              near({4, 4}));
  const Tensor norm =
      of(state["actor/input/norm_gain"]).square() + of(state["actor/input/norm_bias"]).square();
  EXPECT_NEAR(norm.sum().item<float>(), 3, 1e-5);
}

TEST(FlashSac, NormalisesPresentAndNextRowsTogetherOnceInEachNetwork) {
  const TestLearner learner = small(make_flashsac);
  const Batch batch = learner.collect(2, 1);
  batch.observation.zero_();
  batch.next_observation.fill_(2);
  learner.update(batch);
  auto state = learner.state();
  for (const char* name : {"actor/statistics", "critics/statistics", "target_statistics"}) {
    EXPECT_NEAR(state[name][0], 0.01, 1e-7) << name;
  }
}

TEST(FlashSac, DividesSampledRewardsByTheObservedScale) {
  const auto state_after = [](double unit) {
    const TestLearner learner = small(make_flashsac);
    const Batch batch = learner.collect(8);
    batch.reward.mul_(unit);
    learner.learner->observe(TestLearner::lend(batch));
    learner.update(batch);
    return learner.state()["critics/head/bias"];
  };
  EXPECT_THAT(state_after(64), near(state_after(1), 1e-6));
}

TEST(FlashSac, HoldsItsNoiseForAZetaDistributedTimeOrUntilAReset) {
  constexpr int kEnvs = 20000;
  const TestLearner learner = small(make_flashsac);
  const auto policy = learner.learner->snapshot();
  Actor actor = learner.actor(kEnvs);
  const Tensor seen = at::zeros({kEnvs, 3});
  const auto next_noise = [&] {
    actor.act(*policy, seen, true);
    actor.advance();
    return actor.state.select(1, 0).clone();
  };
  const Tensor first = next_noise();
  Tensor held = at::full({kEnvs}, 1.0);
  for (int step = 0; step < 16; ++step) held += next_noise() == first;
  EXPECT_NEAR((held == 1).mean(at::kFloat).item<float>(), 0.6312, 0.01);
  EXPECT_NEAR(held.mean().item<float>(), 2.1338, 0.05);

  const Tensor before_reset = next_noise();
  std::fill(actor.episode_step.begin(), actor.episode_step.end(), 0);
  EXPECT_FALSE((next_noise() == before_reset).any().item<bool>());
}

// The operations that would wait for a device, apart from those within other operations.
int count_readbacks(const TestLearner& learner, const Batch& batch) {
  static int depth = 0;
  static int count = 0;
  const auto enter = [](const at::RecordFunction& call) -> std::unique_ptr<at::ObserverContext> {
    const std::string_view name = call.name();
    if (depth++ == 0 &&
        (name == "aten::item" || name == "aten::nonzero" || name == "aten::is_nonzero"))
      ++count;
    return nullptr;
  };
  const auto leave = [](const at::RecordFunction&, at::ObserverContext*) { --depth; };
  const at::CallbackHandle handle = at::addThreadLocalCallback(
      at::RecordFunctionCallback(enter, leave).scopes({at::RecordScope::FUNCTION}));
  learner.update(batch);
  at::removeCallback(handle);
  return std::exchange(count, 0);
}

TEST(OffPolicy, ReadsNothingBackInsideTheLoopAndRefusesWeightsThatAreNotFinite) {
  for (const TestLearner::Make make : {make_fastsac, make_flashsac, make_fasttd3}) {
    const TestLearner learner = small(make);
    const int around_the_loop = count_readbacks(learner, learner.collect(8, 1));
    EXPECT_GT(around_the_loop, 0);
    const Batch batch = learner.collect(8, 9);
    EXPECT_EQ(count_readbacks(learner, batch), around_the_loop);
    batch.reward[2][3] = NAN;
    EXPECT_THROW(learner.update(batch), sdk::Error);
  }
}

}  // namespace
}  // namespace tandem::algos
