// The parts that learners are built from, and their frozen copies that act.
#include <torch/csrc/autograd/function.h>

#include "acting/policies.hpp"
#include "nn/mlp.hpp"
#include "nn/model.hpp"
#include "nn/residual_network.hpp"
#include "on_policy/on_policy_math.hpp"
#include "support/test_learner.hpp"

namespace tandem::algos {
namespace {

TEST(Normalizer, MergesMoments) {
  Normalizer normalizer(1, true, at::kCPU);
  normalizer.update(of({1, 3}).unsqueeze(1), {});
  normalizer.update(of({5, 7}).unsqueeze(1), {});
  EXPECT_THAT(to_vector(normalizer(of({4, 7}).unsqueeze(1))), near({0, 1.335667}));
}

TEST(Normalizer, DoesNotDependOnHowRowsAreBatched) {
  const Tensor rows = noise({200, 3}, 1) * 3 + 100;
  for (const int pieces : {1, 7, 200}) {
    Normalizer normalizer(3, true, at::kCPU);
    for (const Tensor& piece : rows.chunk(pieces)) normalizer.update(piece, {});
    EXPECT_THAT(to_vector(normalizer(rows)),
                near(to_vector((rows - rows.mean(0)) / (rows.std(0, false) + 0.01)), 1e-4));
  }
}

TEST(Adam, ClipsThenFollowsItsFormula) {
  const Tensor x = of({0, 0}).requires_grad_();
  Adam adam(x);
  for (const Floats& gradient : {Floats{30, 40}, Floats{-0.6, 0}}) {
    (x * of(gradient)).sum().backward();
    adam.step(at::full({}, 0.1), 1);
  }
  // Clipped, the first gradient is (0.6, 0.8).
  EXPECT_THAT(to_vector(x), near({-0.1 + 0.1 * 0.01 / 0.19, -0.167006}));
}

TEST(Adam, ClipsJointlyAndDecaysApartFromTheGradient) {
  const Tensor x = of({1}).requires_grad_();
  const Tensor y = of({1}).requires_grad_();
  Adam plain(x);
  Adam decaying(y, {.weight_decay = 0.5});
  (30 * x + 40 * y).sum().backward();
  Adam::step({&plain, &decaying}, at::full({}, 0.1), 1);
  NamedTensors moments;
  plain.list("x", moments);
  EXPECT_NEAR(moments[0].tensor.item<float>(), 0.06, 1e-6);
  EXPECT_NEAR(y.item<float>(), 1 - 0.05 - 0.1, 1e-6);
}

TEST(RewardScale, FollowsTheDeviationAndTheLargestOfDiscountedReturns) {
  RewardScale steady(1, 0.9, 5);
  steady.observe(of({1, 1}).unsqueeze(1), of({0, 0}).unsqueeze(1), {});
  steady.observe(row({1}), row({1}), {});
  EXPECT_NEAR(steady.divisor(), 0.424264, 1e-5);
  RewardScale sudden(1, 0.9, 5);
  sudden.observe(row({10}), row({0}), {});
  EXPECT_NEAR(10 / sudden.divisor(), 5, 1e-6);
}

void expect_close(const std::vector<Tensor>& fused, const std::vector<Tensor>& composed) {
  for (size_t i = 0; i < fused.size(); ++i) {
    const float size = composed[i].abs().max().item<float>();
    EXPECT_LE((fused[i] - composed[i]).abs().max().item<float>(), 2e-5 * (1 + size)) << i;
  }
}

TEST(Layers, TheFusedMlpAgreesWithLibTorch) {
  sdk::Random random(1);
  for (int trial = 0; trial < 24; ++trial) {
    std::vector<int> widths(2 + trial % 3);
    for (int& width : widths) width = 1 + static_cast<int>(random.below(50));
    const Model network(make_mlp({widths}), random, at::kCPU, Floats(trial % 2, 1));
    const int64_t rows = 1 + random.below(600);
    // An input with three axes takes LibTorch's operations.
    const auto run = [&](bool is_composed) -> std::vector<Tensor> {
      const Tensor flat = network.parameters().detach().clone().requires_grad_();
      const Tensor x = noise({rows, widths[0]}, 1).mul(3).requires_grad_(trial % 4 < 2);
      const Tensor y = network(is_composed ? x.unsqueeze(0) : x, flat);
      const std::string& made_by = y.grad_fn()->next_edge(0).function->name();
      EXPECT_EQ(made_by.find("FusedOperation") == std::string::npos, is_composed);
      ((y * noise(y.sizes(), 2)).sum() + network.extra(flat).sum()).backward();
      return {y, flat.grad(), x.requires_grad() ? x.grad() : x};
    };
    expect_close(run(false), run(true));
  }
}

TEST(Layers, BatchNormalisationTakesItsRowsTogether) {
  const RunningMoments running{at::zeros({1, 1, 1}), at::full({1, 1, 1}, 1.0)};
  const Tensor y = batch_norm(of({0, 0, 2, 2}).view({1, 4, 1}), at::full({1, 1, 1}, 1.0),
                              at::zeros({1, 1, 1}), running, NormMode::kBatch, false);
  EXPECT_THAT(to_vector(y), near({-1, -1, 1, 1}));
  EXPECT_NEAR(running.mean.item<float>(), 0.01, 1e-7);
  EXPECT_NEAR(running.variance.item<float>(), 0.99 + 0.01 * 4 / 3, 1e-6);
}

TEST(Layers, GainAndBiasAreRescaledTogether) {
  const Tensor gain = of({3, 4});
  const Tensor bias = of({1, 0});
  normalize_gain_and_bias(gain, bias);
  EXPECT_THAT(to_vector(gain), near({0.83205, 1.10940}));
  EXPECT_THAT(to_vector(bias), near({0.27735, 0}));
}

// Checks the frozen network's output against `expected`, and that shards do not matter.
void expect_acts_as(const FrozenNetwork& network, const Tensor& observation,
                    const Tensor& expected) {
  const Floats sigma(expected.size(1), 0.3F);
  const GaussianPolicy policy(network, sigma);
  Actor actor(static_cast<int>(expected.size(0)), static_cast<int>(sigma.size()),
              FrozenNetwork::scratch_width(80));
  const Tensor action = actor.act(policy, observation, true);
  EXPECT_THAT(to_vector(actor.extra.slice(1, 0, -1)), near(to_vector(expected), 5e-5));
  EXPECT_THAT(to_vector(actor.extra.select(1, -1)),
              near(to_vector(log_prob(action, expected, of(sigma))), 2e-3));
  EXPECT_EQ(to_vector(actor.act(policy, observation, true, 3)), to_vector(action));
  EXPECT_THAT(to_vector(network.upload(at::kCPU)(observation, {})),
              near(to_vector(expected), 5e-5));
}

void disturb(const Tensor& parameters) {
  parameters.detach().add_(noise(parameters.sizes(), 7) / 20);
}

TEST(SquashedPolicy, AddsHeldNoiseOfItsDeviationBeforeTheTanh) {
  constexpr int kRows = 2000, kActions = 2, kLongestHold = 2;
  const Normalizer normalizer(3, false, at::kCPU);
  const Model network(make_mlp({{3, 8, 2 * kActions}, Activation::kElu}), sdk::Random(1), at::kCPU);
  disturb(network.parameters());
  const Tensor observation = noise({kRows, 3}, 2);
  const Tensor output = network(observation).detach();
  const Tensor mean = output.slice(1, 0, kActions);
  const Tensor sigma = (-3 + (output.slice(1, kActions).tanh() + 1)).exp();
  const Tensor scale = of({0.5, 2});
  const SquashedPolicy policy(network.freeze(normalizer), to_vector(scale), {-3, -1}, kLongestHold);
  Actor actor(kRows, kActions, FrozenNetwork::scratch_width(8));

  EXPECT_THAT(to_vector(actor.act(policy, observation, false)),
              near(to_vector(scale * mean.tanh()), 1e-5));
  const Tensor action = actor.act(policy, observation, true);
  const Tensor first = actor.state.slice(1, 0, kActions).clone();
  EXPECT_THAT(to_vector(action), near(to_vector(scale * (mean + sigma * first).tanh()), 1e-5));
  EXPECT_NEAR(first.std().item<float>(), 1, 0.05);

  // It is held for a second step with the chance (1/4) / (1 + 1/4).
  actor.advance();
  actor.act(policy, observation, true);
  const Tensor held = actor.state.select(1, 0) == first.select(1, 0);
  EXPECT_NEAR(held.to(at::kFloat).mean().item<float>(), 0.2, 0.03);
}

TEST(FrozenNetwork, AgreesWithTheLearnersMlpEvenOnANearlyConstantFeature) {
  sdk::Random random(1);
  for (int trial = 0; trial < 30; ++trial) {
    std::vector<int> widths(2 + random.below(3));
    for (int& width : widths) width = 1 + static_cast<int>(random.below(70));
    const Tensor observation = noise({1 + random.below(13), widths.front()}, trial) * 3;
    const Tensor seen = noise({9, widths.front()}, 99) + 1;
    for (const Tensor& rows : {observation, seen}) rows.select(1, 0).mul_(1e-4);
    Normalizer normalizer(widths.front(), true, at::kCPU);
    normalizer.update(seen, {});
    const std::array activations{Activation::kElu, Activation::kRelu, Activation::kNormSilu};
    const Model network(make_mlp({widths, activations[trial % 3]}), random, at::kCPU);
    disturb(network.parameters());
    expect_acts_as(network.freeze(normalizer), observation, network(normalizer(observation)));
  }
}

TEST(FrozenNetwork, AgreesWithTheLearnersResidualNetworkInAnyBatch) {
  sdk::Random random(2);
  const auto some = [&](int most) { return 1 + static_cast<int>(random.below(most)); };
  for (int trial = 0; trial < 10; ++trial) {
    const ResidualShape shape{some(30), 2 + some(18), some(3), some(20), 1};
    const ResidualNetwork network(shape, random, at::kCPU);
    disturb(network.parameters());
    for (int i = 0; i < 20; ++i)
      network(noise({9, shape.inputs}, i) * 3 + 2, network.frozen(), NormMode::kBatch);
    const Tensor observation = noise({some(13), shape.inputs}, trial);
    expect_acts_as(network.freeze(), observation,
                   network(observation, network.frozen(), NormMode::kRunning)[0]);
  }
}

TEST(Twins, ShareNoParameterOrStatistic) {
  const Tensor input = noise({6, 5}, 1);
  const auto expect_apart = [](const auto& twins, const auto& run) {
    const Tensor before = run();
    NamedTensors parts;
    twins.list("twins", parts);
    for (const auto& [name, part, growth] : parts) {
      if (part.dim() == 3) part[1].add_(0.5);
    }
    run();
    const Tensor after = run();
    EXPECT_TRUE(after[0].equal(before[0]));
    EXPECT_FALSE(after[1].allclose(before[1]));
  };
  const Model mlp(make_mlp({{5, 7, 3}, Activation::kNormSilu, 2}), sdk::Random(1), at::kCPU);
  expect_apart(mlp, [&] { return mlp(input); });
  const ResidualNetwork residual({5, 4, 2, 3, 2}, sdk::Random(1), at::kCPU);
  expect_apart(residual, [&] {
    // Each time from fresh statistics, which one batch then moves.
    const ResidualNetwork::State state{residual.parameters(), residual.statistics().clone()};
    residual(input, state, NormMode::kBatch);
    return residual(input, state, NormMode::kRunning);
  });
}

}  // namespace
}  // namespace tandem::algos
