// The formulas of AMP, HIM and RND on worked examples, and the encoders that they use.
#include <ATen/ops/eye.h>

#include "acting/policies.hpp"
#include "nn/conv.hpp"
#include "nn/encoder.hpp"
#include "nn/mlp.hpp"
#include "nn/model.hpp"
#include "on_policy/auxiliary_math.hpp"
#include "support/test_learner.hpp"

namespace tandem::algos {
namespace {

TEST(Amp, RewardAndLossFollowTheLeastSquaresForm) {
  EXPECT_THAT(to_vector(style_reward(of({1, 0, -1, -3}))), near({1, 0.75, 0, 0}));
  EXPECT_THAT(to_vector(discriminator_loss(of({1, 0}), of({-1, 1}))), near({1.25}));
}

TEST(Amp, TheDiscriminatorsGradientIsAutograds) {
  for (const std::vector<int>& widths : {std::vector{5, 7, 6, 1}, {5, 1}}) {
    const Model model(make_mlp({widths, Activation::kRelu}), sdk::Random(1), at::kCPU);
    const Tensor rows = noise({9, 5}, 2).requires_grad_();
    const Tensor expected = model(rows, model.parameters().detach());
    back_propagate(expected.sum());
    const auto [output, gradient] = relu_mlp_with_gradient(model.parts(model.parameters()), rows);
    EXPECT_THAT(to_vector(output), near(to_vector(expected)));
    EXPECT_THAT(to_vector(gradient), near(to_vector(rows.grad())));
    EXPECT_TRUE(gradient.requires_grad());
  }
}

TEST(Him, TheSwappedLossIsAMeanOverRowsAndPrototypes) {
  const Tensor zeros = at::zeros({4, 32});
  EXPECT_THAT(to_vector(swapped_assignment_loss(zeros, zeros)), near({0.108304F}));
  const Tensor same = at::eye(4);
  EXPECT_LT(swapped_assignment_loss(same, same).item<float>(),
            swapped_assignment_loss(same, same.roll(1, 1)).item<float>());
}

TEST(Him, AssignmentsShareTheRowsAmongThePrototypes) {
  const Tensor shares = sinkhorn(of({0.9F, 0.5F, 0.9F, 0.1F}).view({2, 2}));
  EXPECT_THAT(to_vector(shares.sum(1)), near({1, 1}));
  EXPECT_GT(shares[0][1].item<float>(), 0.8);
  EXPECT_GT(shares[1][0].item<float>(), 0.99);
}

TEST(Columns, TakeTheNewestFramesOrInterleaveAll) {
  const TandemObservedTerm past{sizeof(past), "past", 0, 2, 3, {}};
  const TandemObservedTerm now{sizeof(now), "now", 6, 1, 1, {}};
  const std::array terms{&past, &now};
  const TandemObservationGroup group{sizeof(group), "actor", 7, {}, terms.size(), terms.data()};
  const Tensor numbered = row({0, 1, 2, 3, 4, 5, 6, 7, 8});
  EXPECT_THAT(to_vector(Columns::newest(group, 1).of(numbered)), near({4, 5, 6}));
  const Columns frames{{{0, 2}, {6, 1}}, 3};
  EXPECT_THAT(to_vector(frames.of(numbered)), near({0, 1, 6, 2, 3, 7, 4, 5, 8}));
  EXPECT_THAT(frames.indices(), testing::ElementsAre(0, 1, 6, 2, 3, 7, 4, 5, 8));
}

TEST(Encoder, ADetachedOneGetsNoGradientFromItsHead) {
  for (const bool detached : {false, true}) {
    const NetworkPtr encoder = make_mlp({{3, 4}});
    const NetworkPtr front = encode(
        3, {.encoder = encoder, .encoded = {{{0, 3}}}, .kept = {{{2, 1}}}, .detached = detached});
    const Model model(chain("x", front, make_mlp({{5, 2}})), sdk::Random(1), at::kCPU);
    back_propagate(model(noise({6, 3}, 1)).square().sum());
    const Tensor gradient = model.parameters().grad().slice(0, 0, encoder->parameter_count());
    EXPECT_EQ(gradient.abs().sum().item<float>() == 0, detached);
  }
}

TEST(Conv, HorasLayersLeaveLengthsOf11And7And3) {
  ImageShape shape{30, 1, 8};
  for (const auto& [layer, rows] :
       {std::pair{ConvLayer{8, 9, 2}, 11}, {{8, 5, 1}, 7}, {{8, 5, 1}, 3}}) {
    shape = layer.output(shape);
    EXPECT_EQ(shape.rows, rows);
    EXPECT_EQ(shape.columns, 1);
  }
}

TEST(Conv, ActsAsItLearnsOnRandomShapes) {
  sdk::Random random(3);
  const auto draw = [&](int low, int high) {
    return low + static_cast<int>(random.below(high - low + 1));
  };
  for (int trial = 0; trial < 20; ++trial) {
    const ImageShape image{draw(9, 14), trial % 4 == 0 ? 1 : draw(9, 14), draw(1, 3)};
    const std::vector<ConvLayer> layers{{draw(1, 20), draw(1, 4), draw(1, 2)},
                                        {draw(1, 20), draw(1, 3), draw(1, 3)}};
    const int inputs = image.size() + 2;
    const NetworkPtr front = encode(inputs, {make_conv(image, layers, Activation::kElu, 5),
                                             {{{1, image.size()}}},
                                             {{{0, 1}, {inputs - 1, 1}}},
                                             trial % 2 == 0 ? Squash::kTanh : Squash::kNone,
                                             trial % 3 - 1});
    const NetworkPtr network = chain("x", front, make_mlp({{7, 2}}));
    const Model model(network, sdk::Random(trial), at::kCPU);
    const GaussianPolicy policy(model.freeze(Normalizer(inputs, false, at::kCPU)), {1, 1});
    const Tensor rows = noise({7, inputs}, trial);
    Actor actor(7, 2, FrozenNetwork::scratch_width(network->sizes().widest));
    EXPECT_THAT(to_vector(actor.act(policy, rows, false, 3)), near(to_vector(model(rows)), 1e-4F));
  }
}

const Json kPlainRnd{{"weight", 1},
                     {"hidden", Json::array()},
                     {"outputs", 2},
                     {"normalize", false},
                     {"normalize_bonus", false}};

TEST(Rnd, TheBonusIsTheWeightTimesDtTimesTheErrorsLength) {
  const TestLearner learner(make_ppo,
                            {{"rnd", kPlainRnd}, {"learning_rate", 0}, {"gamma", 0}, {"clip", 9}});
  TestLearner::State state = learner.state();
  for (auto& [name, values] : state) {
    if (name.starts_with("rnd/") || name.starts_with("critic/"))
      std::fill(values.begin(), values.end(), 0);
  }
  state["rnd/target/layer_1_of_1/bias"] = {3, 4};
  learner.load(state);
  Batch batch = learner.collect(8);
  batch.reward.zero_();
  auto metrics = learner.update(batch);
  EXPECT_NEAR(metrics["rnd_bonus"], 5, 1e-5);
  EXPECT_NEAR(metrics["value_loss"], 0.1 * 0.1, 1e-6);  // the critic gives 0
}

TEST(Rnd, TheTargetStaysAndAStateThatRepeatsLosesItsBonus) {
  const TestLearner learner(
      make_ppo, {{"rnd", {{"weight", 1}, {"normalize", false}, {"normalize_bonus", false}}}});
  const Floats target = learner.state()["rnd/target/layer_1_of_3/weight"];
  Batch batch = learner.collect(8);
  const double first = learner.update(batch)["rnd_bonus"];
  for (int i = 0; i < 10; ++i) learner.update(batch);
  const double repeated = learner.update(batch)["rnd_bonus"];
  batch.next_observation = batch.next_observation + 3;
  EXPECT_LT(repeated, first / 2);
  EXPECT_GT(learner.update(batch)["rnd_bonus"], 2 * repeated);
  EXPECT_FALSE(target.empty());
  EXPECT_EQ(learner.state()["rnd/target/layer_1_of_3/weight"], target);
}

}  // namespace
}  // namespace tandem::algos
