// The CPU's fused update, Muon and equivariant networks, against autograd and LibTorch.
#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_svdvals.h>
#include <ATen/ops/zeros_like.h>
#include <hwy/targets.h>

#include "common/orthogonalize.hpp"
#include "cpu/fused_passes.hpp"
#include "cpu/fused_residual.hpp"
#include "nn/mlp.hpp"
#include "nn/model.hpp"
#include "off_policy/fused_critics.hpp"
#include "on_policy/extension.hpp"
#include "support/test_learner.hpp"

namespace tandem::algos {
namespace {

// Any extension sends a learner through autograd.
struct NoExtension : Extension {
  Needs needs() const override { return {}; }
  void start(const Context& /*context*/) override {}
  Loss loss(const Rows& /*rows*/, const ActorOutputs& /*actor*/) override { return {}; }
};
const ExtensionType kAutograd("autograd",
                              [](const PresetSettings& settings) -> std::unique_ptr<Extension> {
                                return settings.flag("autograd", false)
                                           ? std::make_unique<NoExtension>()
                                           : nullptr;
                              });

float relative_error(const Tensor& found, const Tensor& expected) {
  return ((found - expected).norm() / expected.norm()).item<float>();
}

// Runs `test(bfloat16)` for both formats with each instruction set that this CPU has.
template <class Test>
void for_each_kernel(Test test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test(false);
    test(true);
  }
  hwy::SetSupportedTargetsForTest(0);
}

// In float64, a network runs in LibTorch's own operations.
struct Reference {
  Reference(const Model& model, const Tensor& input)
      : flat(model.parameters().detach().to(at::kDouble).requires_grad_()),
        rows(input.detach().to(at::kDouble).requires_grad_()),
        outputs(model(rows, flat)) {}
  Tensor flat, rows, outputs;
};

TEST(FusedNetwork, HasTheOutputsAndGradientsOfAutogradAtAnySize) {
  for (uint64_t seed = 0; seed < 36; ++seed) {
    SCOPED_TRACE(seed);
    sdk::Random random(seed);
    std::vector<int> widths(2 + random.below(4));
    for (int& width : widths) width = 3 + static_cast<int>(random.below(seed % 2 == 0 ? 20 : 140));
    const auto rows = static_cast<int64_t>(2 + random.below(700));
    const Activation activation =
        std::array{Activation::kElu, Activation::kRelu, Activation::kNormSilu}[seed % 3];
    const int members = 1 + static_cast<int>(random.below(3));
    const NetworkPtr network = make_mlp({widths, activation, members});
    const Model model(network, random, at::kCPU);
    const Tensor flat = model.parameters().detach();
    flat.add_(0.02 * noise(flat.sizes(), seed));
    const Tensor input = (3 * noise({rows, widths[0]}, seed)).requires_grad_();
    const Tensor d_output = noise({members, rows, widths.back()}, seed + 100) + 1;
    const Reference expected(model, input);
    (expected.outputs * d_output).sum().backward();

    (model(input) * d_output).sum().backward();
    EXPECT_LT(relative_error(model.parameters().grad(), expected.flat.grad()), 1e-5);
    EXPECT_LT(relative_error(input.grad(), expected.rows.grad()), 1e-5);

    for_each_kernel([&](bool bfloat16) {
      const FusedMembers fused = network->fuse(bfloat16);
      const Tensor d_flat = at::zeros_like(flat);
      const Tensor d_rows = at::empty({members, rows, widths[0]});
      const auto loss = [&](const FusedNetwork::Block& block) {
        for (size_t i = 0; i < block.count; ++i) {
          std::copy_n(d_output.data_ptr<float>() + (block.first + i) * widths.back(), widths.back(),
                      block.values + i * block.stride);
        }
      };
      // The last pass shows that the others left nothing behind.
      fused_gradients(fused, flat, input, loss, d_flat, {});
      fused_gradients(fused, flat, input, loss, {}, d_rows);
      fused_gradients(fused, flat, input, loss, d_flat, {});
      // Rounding moves some of a ReLU's inputs across zero.
      const float limit = !bfloat16 ? 1e-5F : activation == Activation::kRelu ? 0.15F : 3e-2F;
      EXPECT_LT(relative_error(fused_outputs(fused, flat, input, widths.back()), expected.outputs),
                bfloat16 ? 2e-2 : 1e-5);
      EXPECT_LT(relative_error(d_flat, expected.flat.grad()), limit);
      EXPECT_LT(relative_error(d_rows.sum(0), expected.rows.grad()), limit);
    });
  }
}

TEST(FusedResidual, HasTheOutputsGradientsAndStatisticsOfAutograd) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    sdk::Random random(seed);
    const auto size = [&](int least, int more) {
      return least + static_cast<int>(random.below(more));
    };
    const ResidualShape shape{size(1, 40), size(6, 20), size(1, 2), size(1, 40), size(1, 2), 0.3F};
    const ResidualNetwork network(shape, random, at::kCPU);
    const Tensor flat = network.parameters().detach();
    flat.add_(0.1 * noise(flat.sizes(), seed));
    const NormMode mode = seed % 3 == 0 ? NormMode::kRunning : NormMode::kBatch;
    const Tensor rows = 2 * noise({size(4, 300), shape.inputs}, 1) + 5;
    const Tensor others = noise({int64_t{size(1, 800)} * size(0, 2), shape.inputs}, 2) + 4;
    const Tensor d_output = noise({shape.members, rows.size(0), shape.outputs}, 3);
    // The outputs, both gradients, and the running statistics.
    const auto run = [&](at::ScalarType type, auto forward) {
      const ResidualNetwork::State state{flat.to(type).clone().requires_grad_(),
                                         network.statistics().to(type) + 0.5};
      const Tensor input = rows.to(type).clone().requires_grad_();
      const Tensor outputs = forward(state, input);
      (outputs * d_output).sum().backward();
      return std::array{outputs, state.flat.grad(), input.grad(), state.statistics};
    };
    // A ReLU's input within rounding of 0 may take either slope, so the rows also move a little.
    std::vector<std::array<Tensor, 4>> references;
    for (const double shift : {0.0, 2e-6, -2e-6}) {
      references.push_back(run(at::kDouble, [&](const auto& state, const Tensor& input) {
        const Tensor moved = input + shift * noise(input.sizes(), 4);
        return network(at::cat({moved, others}), state, mode, 0, rows.size(0));
      }));
    }
    for_each_kernel([&](bool bfloat16) {
      if (bfloat16) return;
      FusedResidual fused(shape);
      for (int batch = 0; batch < 2; ++batch) {
        const auto found = run(at::kFloat, [&](const auto& state, const Tensor& input) {
          return fused_operation(fused.begin(state.statistics, mode, others), state.flat, input,
                                 shape.outputs);
        });
        for (size_t i = 0; i < found.size(); ++i) {
          double error = INFINITY;
          for (const auto& expected : references)
            error = std::min<double>(error, relative_error(found[i], expected[i]));
          EXPECT_LT(error, 1e-4) << i;
        }
      }
    });
  }
}

TEST(SquashedSample, OnTheCpuHasTheValuesAndGradientsOfAutograd) {
  const auto run = [](at::ScalarType type) {
    const Tensor output = (4 * noise({50, 14}, 1)).to(type).requires_grad_();
    const SquashedSample sample = sample_squashed(output, noise({50, 7}, 2).to(type), {-5, 1}, 0.3);
    ((sample.action * noise({50, 7}, 3)).sum() + (sample.log_prob * noise({50}, 4)).sum())
        .backward();
    return std::array{sample.action, sample.log_prob, output.grad()};
  };
  const auto found = run(at::kFloat);
  const auto expected = run(at::kDouble);
  for (size_t i = 0; i < found.size(); ++i)
    EXPECT_LT(relative_error(found[i], expected[i]), 1e-5) << i;
}

TEST(Adam, OnTheCpuStepsAsLibTorchDoes) {
  // Float64 takes LibTorch's operations.
  const Tensor own = noise({20011}, 1).requires_grad_();
  const Tensor other = own.detach().to(at::kDouble).requires_grad_();
  Adam optimizers[]{Adam(own, {0.95, 0.1}), Adam(other, {0.95, 0.1})};
  for (uint64_t step = 0; step < 6; ++step) {
    for (Adam& optimizer : optimizers) {
      const Tensor& flat = optimizer.parameters();
      flat.mutable_grad() = (noise(own.sizes(), step) * step).to(flat.scalar_type());
      optimizer.step(at::full({}, 0.1), 300);
    }
  }
  EXPECT_LT(relative_error(own, other), 1e-6);
}

TEST(FusedCritics, HaveTheLossesAndGradientsOfAutograd) {
  for (const int atoms : {2, 37, 64}) {
    const NetworkPtr network = make_mlp({{11, 40, 21, atoms}, Activation::kNormSilu, 2});
    const Model model(network, sdk::Random(atoms), at::kCPU);
    const Support support({-3, 5}, atoms, at::kCPU);
    const FusedMembers critics = network->fuse(false);
    const Tensor input = noise({600, 11}, 1).requires_grad_();
    const Tensor& flat = model.parameters();
    // A target for each critic, or one for both.
    for (const Tensor& logits : {noise({2, 600, atoms}, 2), noise({600, atoms}, 3)}) {
      const Reference expected(model, input);
      const Tensor loss = cross_entropy(expected.outputs, logits.softmax(-1));
      loss.backward();
      EXPECT_LT(relative_error(fused_cross_entropy(critics, flat, input, logits.softmax(-1)), loss),
                1e-5);
      EXPECT_LT(relative_error(flat.grad(), expected.flat.grad()), 1e-5);
      EXPECT_LT(
          relative_error(fused_probs(critics, flat, input, support), expected.outputs.softmax(-1)),
          1e-5);
    }
    const Reference expected(model, input);
    const Tensor values = expected.outputs.softmax(-1).matmul(support.atoms().to(at::kDouble));
    const Tensor found = fused_values(critics, flat, input, support);
    EXPECT_LT(relative_error(found, values), 1e-5);
    (values * noise({2, 600}, 4)).sum().backward();
    (found * noise({2, 600}, 4)).sum().backward();
    EXPECT_LT(relative_error(input.grad(), expected.rows.grad()), 1e-5);
  }
}

TEST(Support, ProjectsOnTheCpuAsLibTorchDoes) {
  for (const int atoms : {2, 5, 101}) {
    const Support support({-1.3, 2.7}, atoms, at::kCPU);
    const Tensor reward = 2 * noise({300}, 1);
    const Tensor discount = noise({300}, 2).clamp(0, 1);
    for (const Tensor& logits : {noise({2, 300, atoms}, 3), noise({300, atoms}, 4)}) {
      const Tensor probs = logits.softmax(-1);
      EXPECT_LT(relative_error(support.project(probs, reward, discount),
                               support.project_with_torch(probs, reward, discount)),
                1e-4);
    }
  }
}

// With a rate of 0 and one step, Adam's first moment is a tenth of the gradient.
Json one_step(const Json& changes) {
  Json settings = Json::parse(
      R"({"steps": 4, "epochs": 1, "minibatches": 1, "learning_rate": 0, "max_gradient_norm": 1e9,
      "value_weight": 0.7, "entropy_weight": 0.03, "actor_hidden": [18, 7], "critic_hidden": [33]})");
  settings.update(changes);
  return settings;
}

void expect_same_update(const TestLearner& one, const TestLearner& other) {
  const Batch batch = one.collect(150);
  batch.extra.add_(0.3 * noise({4, 150, 3}, 7));
  batch.end[2][5] = int{TANDEM_END_DIVERGED};
  auto expected = other.update(batch);
  EXPECT_GT(expected["clip_fraction"], 0.2);
  for (const auto& [name, value] : one.update(batch))
    EXPECT_NEAR(value, expected[name], 1e-4) << name;
  for (const char* moment : {"actor/adam/first_moment", "critic/adam/first_moment"}) {
    EXPECT_LT(relative_error(of(one.state()[moment]), of(other.state()[moment])), 1e-4) << moment;
  }
}

TEST(FusedUpdate, HasTheLossesAndGradientsOfAutograd) {
  for (const TestLearner::Make make : {make_ppo, make_appo}) {
    for (Json settings : {Json::object(), Json{{"symmetry", true}},
                          Json{{"symmetry", true}, {"equivariant", false}},
                          // Several steps, so that values move far enough to be clipped.
                          Json{{"epochs", 4}, {"learning_rate", 0.02}, {"clip", 0.1}}}) {
      SCOPED_TRACE(settings.dump());
      const TestLearner fused(make, one_step(settings));
      settings["autograd"] = true;
      expect_same_update(fused, TestLearner(make, one_step(settings)));
    }
  }
}

TEST(Equivariance, GivesTheGradientOfMirroredRowsWithoutThem) {
  const TestLearner tied(make_ppo, one_step({{"symmetry", true}, {"normalize", false}}));
  const TestLearner doubled(
      make_ppo, one_step({{"symmetry", true}, {"normalize", false}, {"equivariant", false}}));
  doubled.load(tied.state());
  expect_same_update(tied, doubled);
}

TEST(Equivariance, HoldsThroughTrainingWithEitherOptimizer) {
  for (const char* optimizer : {"adam", "muon"}) {
    const TestLearner learner(make_ppo, one_step({{"symmetry", true},
                                                  {"optimizer", optimizer},
                                                  {"learning_rate", 0.02},
                                                  {"epochs", 5}}));
    const Tensor seen = noise({32, 3}, 5);
    const auto mean = [&](const Tensor& rows) {
      return learner.actor(32).act(*learner.learner->snapshot(), rows, false);
    };
    const Tensor before = mean(seen);
    for (int i = 0; i < 3; ++i) learner.update(learner.collect(8));
    EXPECT_GT(relative_error(mean(seen), before), 0.1);
    EXPECT_LT(relative_error(mean(TestLearner::mirrored(seen)), mean(seen).flip(1)), 1e-5);
  }
}

TEST(Equivariance, FallsBackToMirroredRowsForOtherWeights) {
  const TestLearner tied(make_ppo, one_step({{"symmetry", true}, {"normalize", false}}));
  const TestLearner doubled(
      make_ppo, one_step({{"symmetry", true}, {"normalize", false}, {"equivariant", false}}));
  tied.load(doubled.state());
  expect_same_update(tied, doubled);
}

TEST(Equivariance, GivesTwinCriticsAndTheirActorTheGradientOfMirroredRows) {
  Json settings = Json::parse(R"({"symmetry": true, "normalize": false, "smoothing": 0, "atoms": 11,
      "normalize_reward": false, "actor_hidden": [10, 7], "critic_hidden": [9, 12]})");
  const TestLearner tied(make_fasttd3, settings);
  settings["equivariant"] = false;
  const TestLearner doubled(make_fasttd3, settings);
  doubled.load(tied.state());
  const Batch batch = tied.collect(40, 3);
  tied.update(batch);
  doubled.update(batch);
  for (const char* name : {"actor/adam/first_moment", "critics/adam/first_moment"})
    EXPECT_LT(relative_error(of(tied.state()[name]), of(doubled.state()[name])), 1e-3) << name;
}

TEST(Muon, OrthogonalizesOnTheCpuAsLibTorchDoes) {
  for (const auto& [rows, columns] : {std::pair{128, 49}, {64, 200}, {130, 97}, {1, 5}, {7, 3}}) {
    const Tensor matrix = 1e-3 * noise({rows, columns}, rows);
    const Tensor expected = orthogonalize(matrix);
    EXPECT_THAT(to_vector(at::linalg_svdvals(expected)),
                testing::Each(testing::FloatNear(0.94F, 0.28F)));
    for_each_kernel([&](bool bfloat16) {
      const Tensor found = matrix.clone();
      orthogonalize_on_cpu(found.data_ptr<float>(), matrix.size(0), matrix.size(1), bfloat16);
      EXPECT_LT(relative_error(found, expected), bfloat16 ? 0.1 : 1e-4);
    });
  }
  Floats zeros(16);
  orthogonalize_on_cpu(zeros.data(), 4, 4, false);
  EXPECT_EQ(zeros, Floats(16));
}

TEST(Muon, StepsHiddenWeightsAlongTheirMomentumAndTheRestAsAdam) {
  const NetworkPtr network = make_mlp({{4, 9, 2}});
  const Model muon(network, sdk::Random(1), at::kCPU);
  const Model adam(network, sdk::Random(1), at::kCPU);
  Adam optimizers[]{muon.make_optimizer({.muon = true}), adam.make_optimizer({})};
  Tensor expected = muon.parameters().detach().slice(0, 0, 36).view({9, 4}).clone();
  Tensor momentum = at::zeros({9, 4});
  for (uint64_t step = 0; step < 3; ++step) {
    const Tensor gradient = noise(muon.parameters().sizes(), step);
    for (const Model* model : {&muon, &adam}) model->parameters().mutable_grad() = gradient.clone();
    for (Adam& optimizer : optimizers) optimizer.step(at::full({}, 0.1), 0);
    const Tensor own = gradient.slice(0, 0, 36).view({9, 4});
    momentum = 0.9 * momentum + own;
    expected -= 0.1 * 0.4 * 3 * orthogonalize(own + 0.9 * momentum);
  }
  EXPECT_THAT(to_vector(muon.parameters().slice(0, 0, 36)), near(to_vector(expected)));
  EXPECT_THAT(to_vector(muon.parameters().slice(0, 36)),
              near(to_vector(adam.parameters().slice(0, 36))));
}

TEST(LearningRate, FallsInALineToItsFinalShareAndStaysThere) {
  const TestLearner learner(
      make_ppo,
      one_step({{"learning_rate", 0.01}, {"decay_iterations", 2}, {"final_rate_share", 0.2}}));
  for (const double rate : {0.01, 0.006, 0.002, 0.002}) {
    const float before = learner.state()["critic/layer_2_of_2/bias"][0];
    EXPECT_NEAR(learner.update(learner.collect(8))["learning_rate"], rate, 1e-8);
    EXPECT_LT(std::abs(learner.state()["critic/layer_2_of_2/bias"][0] - before), 1.1 * rate);
  }
}

}  // namespace
}  // namespace tandem::algos
