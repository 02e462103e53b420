// Recurrent policies, and distillation.
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/gru_cell.h>
#include <ATen/ops/lstm_cell.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>

#include "acting/policies.hpp"
#include "nn/mlp.hpp"
#include "nn/model.hpp"
#include "nn/network_types.hpp"
#include "on_policy/minibatches.hpp"
#include "support/test_learner.hpp"

namespace tandem::algos {
namespace {

class Cells : public testing::TestWithParam<std::string> {
 protected:
  static NetworkPtr cell(int inputs, int width) {
    return MemoryType::all().at(GetParam())(inputs, width);
  }
  static TestLearner learner(TestLearner::Make make, Json settings) {
    settings.update(
        {{"memory", GetParam()}, {"memory_width", 5}, {"actor_hidden", {7}}, {"steps", 4}});
    return {make, settings};
  }
};
INSTANTIATE_TEST_SUITE_P(Memory, Cells, testing::Values("gru", "lstm"),
                         [](const auto& info) { return info.param; });

// Four steps of eight environments, continuing from the actor's state, as the host collects them.
Batch roll_out(const TestLearner& learner, Actor& actor, uint64_t seed, bool mirrored = false) {
  Batch batch = learner.collect(8);
  batch.observation = noise({4, 8, 3}, seed);
  if (mirrored) batch.observation = TestLearner::mirrored(batch.observation);
  batch.end[1][2] = int{TANDEM_END_TERMINATED};
  batch.end[3][5] = int{TANDEM_END_TRUNCATED};
  batch.end[2][6] = int{TANDEM_END_DIVERGED};
  batch.initial_hidden = actor.state.clone();
  const auto policy = learner.learner->snapshot();
  for (int t = 0; t < 4; ++t) {
    batch.action[t] = actor.act(*policy, batch.observation[t], true);
    batch.extra[t] = actor.extra;
    actor.state.mul_((batch.end[t] == 0).unsqueeze(1));
    actor.advance();
  }
  return batch;
}

TEST_P(Cells, FollowLibTorchsOwnAndForgetAtAnEpisodesEnd) {
  constexpr int kSteps = 5, kEnvs = 3, kInputs = 4, kWidth = 6;
  const NetworkPtr network = cell(kInputs, kWidth);
  const Model model(network, sdk::Random(1), at::kCPU);
  NamedTensors part;
  model.list("", part);
  const Tensor x = noise({kSteps, kEnvs, kInputs}, 1) * 2;
  const Tensor continues = at::ones({kSteps, kEnvs});
  continues[1][0] = continues[4][2] = 0;
  Tensor state = noise({kEnvs, network->sizes().hidden_width}, 2);
  Memory memory(state, continues);
  const Tensor y = model(x.flatten(0, 1), model.parameters(), memory).view({kSteps, kEnvs, kWidth});

  for (int t = 0; t < kSteps; ++t) {
    if (GetParam() == "gru") {
      state =
          at::gru_cell(x[t], state, part[0].tensor, part[2].tensor, part[1].tensor, part[3].tensor);
    } else {
      const auto [h, c] = at::lstm_cell(x[t], state.chunk(2, 1), part[0].tensor, part[2].tensor,
                                        part[1].tensor, part[3].tensor);
      state = at::cat({h, c}, 1);
    }
    EXPECT_THAT(to_vector(y[t]), near(to_vector(state.slice(1, 0, kWidth))));
    state = state * continues[t].unsqueeze(1);
  }
  EXPECT_THAT(to_vector(memory.final_state()), near(to_vector(state)));
}

TEST_P(Cells, ActOnTheCpuAndOnADeviceAsInTraining) {
  sdk::Random random(3);
  const auto some = [&](int most) { return 1 + static_cast<int>(random.below(most)); };
  for (int trial = 0; trial < 12; ++trial) {
    const int inputs = some(60), width = some(40), envs = some(13);
    const NetworkPtr network =
        chain("memory", cell(inputs, width), make_mlp({{width, some(20), 2}}));
    const Model model(network, random, at::kCPU);
    const int hidden = network->sizes().hidden_width;
    const Tensor x = noise({4, envs, inputs}, trial) * 30;
    Memory memory(at::zeros({envs, hidden}), at::ones({4, envs}));
    const Tensor expected = model(x.flatten(0, 1), model.parameters(), memory).view({4, envs, 2});

    const FrozenNetwork frozen = model.freeze(Normalizer(inputs, false, at::kCPU));
    const GaussianPolicy policy(frozen, {1, 1});
    Actor actor(envs, 2, FrozenNetwork::scratch_width(frozen.widest), hidden);
    for (int t = 0; t < 4; ++t) {
      const Tensor inferred = frozen.upload(at::kCPU)(x[t], actor.state);
      const Tensor action = actor.act(policy, x[t], false, some(5));
      EXPECT_THAT(to_vector(action), near(to_vector(expected[t]), 5e-5));
      EXPECT_THAT(to_vector(inferred), near(to_vector(at::cat({action, actor.state}, 1)), 5e-5));
    }
  }
}

TEST_P(Cells, ReplayWithUnchangedWeightsGivesTheOldLogProb) {
  for (const double mirror_weight : {0, 1}) {
    const TestLearner ppo = learner(make_ppo, {{"learning_rate", 0},
                                               {"clip", 1e-4},
                                               {"minibatches", 3},
                                               {"mirror_weight", mirror_weight}});
    Actor actor = ppo.actor(8);
    for (int iteration = 0; iteration < 3; ++iteration) {
      auto metrics = ppo.update(roll_out(ppo, actor, iteration));
      EXPECT_NEAR(metrics["kl"], 0, 1e-6);
      EXPECT_EQ(metrics["clip_fraction"], 0);
    }
  }
}

TEST_P(Cells, SymmetryCarriesTheStateThatAMirroredEnvironmentWouldHave) {
  const TestLearner ppo = learner(make_ppo, {{"symmetry", true}});
  Actor actor = ppo.actor(8);
  Actor image = ppo.actor(8);
  for (int iteration = 0; iteration < 3; ++iteration) {
    roll_out(ppo, image, iteration, true);
    ppo.update(roll_out(ppo, actor, iteration));
    EXPECT_THAT(ppo.state()["mirrored_hidden"], near(to_vector(image.state)));
  }
}

TEST_P(Cells, ADivergedStepNeverReachesTheWeights) {
  for (const TestLearner::Make make : {make_ppo, make_distillation}) {
    const Json settings =
        make == make_ppo ? Json{{"symmetry", true}} : Json{{"gradient_length", 2}};
    const TestLearner clean = learner(make, settings);
    const TestLearner poisoned = learner(make, settings);
    Actor actor = clean.actor(8);
    Batch batch = roll_out(clean, actor, 1);
    batch.teacher_action = noise({4, 8, 2}, 9);
    const TestLearner::State before = clean.state();
    clean.update(batch);
    for (const Tensor& column : {batch.action, batch.extra, batch.reward, batch.teacher_action})
      column[2][6] = NAN;
    poisoned.update(batch);
    EXPECT_EQ(poisoned.state(), clean.state());
    EXPECT_NE(clean.state(), before);
  }
}

TEST_P(Cells, DistillationCarriesTheStateThroughItsWindows) {
  for (const std::string loss : {"mse", "huber"}) {
    const TestLearner student = learner(
        make_distillation,
        {{"gradient_length", 2}, {"learning_rate", 0}, {"normalize", false}, {"loss", loss}});
    Actor actor = student.actor(8);
    roll_out(student, actor, 1);
    Batch batch = roll_out(student, actor, 2);
    // Every label is 3 from the mean with which the student acted. One step of 32 diverged.
    batch.teacher_action = batch.extra.slice(2, 0, 2) + 3;
    EXPECT_NEAR(student.update(batch)["imitation_loss"], (loss == "mse" ? 9 : 2.5) * 31 / 32, 1e-4);
  }
}

TEST(SequenceSplit, PairsEachRowWithItsStepAndItsImage) {
  constexpr int64_t kSteps = 5, kEnvs = 7;
  const Tensor end = (noise({kSteps, kEnvs}, 1) > 1).to(at::kByte) * int{TANDEM_END_DIVERGED};
  const SequenceSplit split(end, shuffled(at::arange(kEnvs), sdk::Random(1)), 3);
  const Tensor steps = split.steps();
  EXPECT_TRUE(std::get<0>(steps.sort()).equal((end.flatten() == 0).nonzero().flatten()));

  const Tensor index = at::arange(1, kSteps * kEnvs + 1).view({kSteps, kEnvs, 1});
  const Tensor both = at::cat({index, -index}, 1);
  Rows rows;
  rows.action = steps + 1;
  for (const auto& [some, sequences] : split.split(rows, {both, both[0], both.squeeze(2), {}})) {
    EXPECT_TRUE(sequences.observation.flatten()
                    .index_select(0, sequences.loss_steps)
                    .equal(at::cat({some.action, -some.action})));
    EXPECT_TRUE(sequences.initial_hidden.equal(sequences.observation[0]));
  }
}

}  // namespace
}  // namespace tandem::algos
