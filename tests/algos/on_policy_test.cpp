// PPO's and APPO's formulas on worked examples, and the learners as a whole.
#include <ATen/ops/stack.h>

#include "on_policy/on_policy_math.hpp"
#include "support/test_learner.hpp"

namespace tandem::algos {
namespace {

// Four steps whose second ends the episode, and whose final observation is worth 3.
Floats example_advantages(uint8_t end) {
  return to_vector(compute_gae(of({1, 2, 3, 4}),
                               of({0, static_cast<float>(end), 0, 0}).to(at::kByte),
                               of({0.5, 1, 1.5, 2}), of({1, 3, 2, 2.5}), 0.9, 0.8));
}

TEST(Gae, StopsAtATermination) {
  EXPECT_THAT(example_advantages(TANDEM_END_TERMINATED), near({2.12, 1, 6.36, 4.25}));
}
TEST(Gae, BootstrapsFromTheFinalObservationAtATimeLimit) {
  EXPECT_THAT(example_advantages(TANDEM_END_TRUNCATED), near({4.064, 3.7, 6.36, 4.25}));
}
TEST(Gae, SkipsADivergedStep) {
  EXPECT_THAT(example_advantages(TANDEM_END_DIVERGED), near({1.4, 0, 6.36, 4.25}));
}

TEST(Gaussian, DensityEntropyAndKl) {
  EXPECT_NEAR(log_prob(row({1, 0}), row({0, 0}), of({2, 1})).item<float>(), -2.656024, 1e-5);
  EXPECT_NEAR(gaussian_entropy(of({2, 1})).item<float>(), 3.531024, 1e-5);
  EXPECT_NEAR(mean_kl(row({0}), of({1}), row({0.1}), of({0.8})).item<float>(), 0.065919, 1e-6);
}

TEST(Rate, FollowsTheKlWithinItsBounds) {
  const Tensor rate = adapt_rate(of({1e-3, 1e-3, 1e-3, 1e-3, 1.2e-5, 9e-3}),
                                 of({0.03, 0.004, 0.01, 0, 1, 0.001}), 0.01, kPpoRateRule);
  EXPECT_THAT(to_vector(rate), near({6.667e-4, 1.5e-3, 1e-3, 1e-3, 1e-5, 1e-2}, 1e-7));
  EXPECT_THAT(
      to_vector(adapt_rate(of({1, 1, 1}) * 1e-3, of({0.013, 0.008, 0.011}), 0.01, kAppoRateRule)),
      near({1e-3 / 1.1, 1.1e-3, 1e-3}, 1e-7));
}

TEST(Losses, TakeTheWorseOfClippedAndUnclipped) {
  EXPECT_NEAR(
      clipped_surrogate_loss(of({1.5, 1.5, 0.5, 0.5}), of({1, -1, 1, -1}), 0.2).item<float>(),
      (-1.2 + 1.5 - 0.5 + 0.8) / 4, 1e-6);
  EXPECT_NEAR(clipped_value_loss(of({1, -1}), of({0, 0}), of({1, 1}), 0.2).item<float>(),
              (0.64 + 4) / 2, 1e-6);
  EXPECT_THAT(to_vector(standardize(of({1, 2, 3}), {})), near({-1, 0, 1}));
}

// The same four steps, terminated, with a column of weights for each environment.
VTrace example_trace(const Tensor& weight) {
  const auto columns = [&](const Floats& values) {
    return of(values).unsqueeze(1).expand_as(weight);
  };
  return v_trace(columns({1, 2, 3, 4}), columns({0, 1, 0, 0}).to(at::kByte),
                 columns({0.5, 1, 1.5, 2}), columns({1, 3, 2, 2.5}), weight, {0.9, 1, 1, 1});
}

TEST(VTrace, CapsItsWeightsAndTakesAdvantagesFromItsOwnTargets) {
  const VTrace trace = example_trace(of({0.5, 2, 0.8, 0.25}).unsqueeze(1));
  EXPECT_THAT(to_vector(trace.target), near({1.65, 2, 4.905, 3.0625}));
  EXPECT_THAT(to_vector(trace.advantage), near({1.15, 1, 3.405, 1.0625}));
}
TEST(VTrace, IsGaeAtLambdaOneOnPolicy) {
  EXPECT_THAT(to_vector(example_trace(at::full({4, 1}, 1.0)).advantage),
              near({2.3, 1, 7.125, 4.25}));
}
TEST(VTrace, IsTheSameForRolloutsStagedTogetherOrAlone) {
  const Tensor weight = noise({4, 3}, 1).exp();
  for (int env = 0; env < 3; ++env) {
    EXPECT_THAT(to_vector(example_trace(weight).target.narrow(1, env, 1)),
                near(to_vector(example_trace(weight.narrow(1, env, 1)).target)));
  }
}
TEST(Impact, CapsTheBehaviourPolicysShareOfTheRatio) {
  const Tensor baseline = impact_log_denominator(of({0.2, 0.4}).log(), of({0.4, 0.2}).log());
  EXPECT_THAT(to_vector(of({0.5, 0.3}) / baseline.exp()), near({1.25, 0.75}));
}

TestLearner on_policy(const Json& changes, TestLearner::Make make = make_ppo) {
  Json settings = Json::parse(R"({"steps": 4, "epochs": 1, "minibatches": 1, "symmetry": false,
      "actor_hidden": [8], "critic_hidden": [], "gamma": 0.9, "lambda": 0.8})");
  settings.update(changes);
  return {make, settings};
}

// Of a critic with no hidden layer and no normaliser.
Tensor linear_value(const TestLearner& learner, const Tensor& seen) {
  auto state = learner.state();
  return seen.matmul(of(state["critic/layer_1_of_1/weight"])) +
         state["critic/layer_1_of_1/bias"][0];
}

TEST(Ppo, TheFirstMinibatchHasRatioOneAndNoKl) {
  TestLearner learner = on_policy(Json{{"clip", 1e-4}});
  for (int iteration = 0; iteration < 3; ++iteration) {
    auto metrics = learner.update(learner.collect(8));
    EXPECT_NEAR(metrics["kl"], 0, 1e-6);
    EXPECT_EQ(metrics["clip_fraction"], 0);
  }
}

TEST(Ppo, TheCriticsTargetsAreUnstandardisedReturnsWithFinalObservations) {
  TestLearner learner = on_policy(Json{{"normalize", false}});
  Batch batch = learner.collect(2);
  batch.end[1][0] = int{TANDEM_END_TERMINATED};
  batch.end[1][1] = int{TANDEM_END_TRUNCATED};
  batch.next_observation[1] += 5;
  const auto value = [&](const Tensor& seen) { return linear_value(learner, seen); };
  // Before the first step V = V_old, so the loss is the mean squared advantage.
  const Tensor advantage = compute_gae(batch.reward, batch.end, value(batch.observation),
                                       value(batch.next_observation), 0.9, 0.8);
  EXPECT_NEAR(learner.update(batch)["value_loss"], advantage.square().mean().item<float>(), 1e-5);
}

void expect_diverged_step_unused(TestLearner::Make make) {
  TestLearner clean = on_policy(Json{{"epochs", 2}}, make);
  TestLearner poisoned = on_policy(Json{{"epochs", 2}}, make);
  Batch batch = clean.collect(8);
  batch.end[2][3] = int{TANDEM_END_DIVERGED};
  clean.update(batch);
  for (const Tensor& column : {batch.action, batch.extra, batch.reward, batch.next_observation}) {
    column[2][3] = NAN;
  }
  poisoned.update(batch);
  EXPECT_EQ(poisoned.state(), clean.state());

  batch.end.zero_();
  EXPECT_THROW(poisoned.update(batch), sdk::Error);
}

TEST(Ppo, ADivergedStepNeverReachesTheWeights) { expect_diverged_step_unused(make_ppo); }
TEST(Appo, ADivergedStepNeverReachesTheWeights) { expect_diverged_step_unused(make_appo); }

TEST(Ppo, SymmetryRepeatsEachStepsTargetForItsImageAndKeepsKlToTheOriginals) {
  TestLearner learner = on_policy(Json{{"normalize", false}, {"symmetry", true}, {"gamma", 0}});
  const Batch batch = learner.collect(8);
  const Tensor both = at::stack({batch.observation, TestLearner::mirrored(batch.observation)});
  const Tensor old_value = linear_value(learner, batch.observation);
  const float expected =
      clipped_value_loss(linear_value(learner, both), old_value, batch.reward, 0.2).item<float>();
  auto metrics = learner.update(batch);
  EXPECT_NEAR(metrics["value_loss"], expected, 1e-5);
  EXPECT_NEAR(metrics["kl"], 0, 1e-6);
}

TEST(Ppo, TheMirrorLossMakesThePolicySymmetric) {
  TestLearner learner = on_policy(Json{
      {"mirror_weight", 1000}, {"epochs", 300}, {"learning_rate", 0.01}, {"normalize", false}});
  const Batch batch = learner.collect(8);
  const auto asymmetry = [&] {
    const auto mean = [&](const Tensor& seen) {
      return learner.actor(32).act(*learner.learner->snapshot(), seen, false);
    };
    return (mean(TestLearner::mirrored(batch.observation)) - mean(batch.observation).flip(1))
        .norm()
        .item<float>();
  };
  const float before = asymmetry();
  learner.update(batch);
  EXPECT_LT(asymmetry(), before / 5);
}

TEST(Appo, WeighsStaleStepsByTargetOverBehaviourAndMeasuresKlFromTheTarget) {
  TestLearner learner = on_policy(Json{{"normalize", false}}, make_appo);
  const Batch batch = learner.collect(8);
  batch.end[1][2] = int{TANDEM_END_TRUNCATED};
  const Tensor log_weight = noise({4, 8}, 3);
  batch.extra.select(2, -1).sub_(log_weight);
  batch.extra.slice(2, 0, -1).add_(1);
  const Tensor value = linear_value(learner, batch.observation);
  const VTrace trace =
      v_trace(batch.reward, batch.end, value, linear_value(learner, batch.next_observation),
              log_weight.exp(), {0.9, 0.8, 1, 1});
  const Tensor ratio = log_weight.exp().clamp_max(1).flatten();
  auto metrics = learner.update(batch);
  EXPECT_NEAR(metrics["value_loss"], (trace.target - value).square().mean().item<float>(), 1e-5);
  EXPECT_NEAR(
      metrics["surrogate_loss"],
      clipped_surrogate_loss(ratio, standardize(trace.advantage.flatten(), {}), 0.2).item<float>(),
      1e-5);
  EXPECT_NEAR(metrics["kl"], 0, 1e-6);
}

TEST(Appo, LeavesStoredRewardsAloneAndMovesItsTargetByTau) {
  TestLearner learner = on_policy(Json{{"tau", 0.25}}, make_appo);
  const Batch batch = learner.collect(8);
  batch.end[1] = int{TANDEM_END_TRUNCATED};
  const Floats rewards = to_vector(batch.reward);
  learner.update(batch);
  const float before = learner.state()["target_actor"].back();
  learner.update(batch);
  EXPECT_EQ(to_vector(batch.reward), rewards);
  auto state = learner.state();
  EXPECT_NEAR(state["target_actor"].back(), 0.75 * before + 0.25 * state["actor/extra"].back(),
              1e-7);
  EXPECT_NE(state["target_actor"].back(), state["actor/extra"].back());
}

}  // namespace
}  // namespace tandem::algos
