// PPO's formulas on worked examples, and the learner as a whole.

#include <ATen/TensorOperators.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <barrier>
#include <cstring>
#include <map>
#include <thread>

#include "gaussian_policy.hpp"
#include "host/config.hpp"
#include "network.hpp"
#include "ppo_math.hpp"
#include "support/helpers.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem::algos {
namespace {

using Floats = std::vector<float>;

Tensor of(const Floats& values) { return at::tensor(values, at::kFloat); }
auto near(const Floats& expected, float tolerance = 1e-5F) {
  return testing::Pointwise(testing::FloatNear(tolerance), expected);
}
Tensor noise(at::IntArrayRef shape, uint64_t seed) {
  Tensor tensor = at::zeros(shape);
  sdk::Random random(seed);
  std::generate_n(tensor.data_ptr<float>(), tensor.numel(), [&] { return random.normal(); });
  return tensor;
}

// Four steps whose second ends the episode, and whose final observation is worth 3.
Floats example_advantages(uint8_t end) {
  return to_vector(advantages(of({1, 2, 3, 4}),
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
  const auto row = [](const Floats& values) { return of(values).unsqueeze(0); };
  EXPECT_NEAR(log_density(row({1, 0}), row({0, 0}), of({2, 1})).item<float>(), -2.656024, 1e-5);
  EXPECT_NEAR(entropy(of({2, 1})).item<float>(), 3.531024, 1e-5);
  EXPECT_NEAR(mean_kl(row({0}), of({1}), row({0.1}), of({0.8})).item<float>(), 0.065919, 1e-6);
}

TEST(Rate, FollowsTheKlWithinItsBounds) {
  const Tensor rate = adapt_rate(of({1e-3, 1e-3, 1e-3, 1e-3, 1.2e-5, 9e-3}),
                                 of({0.03, 0.004, 0.01, 0, 1, 0.001}), 0.01);
  EXPECT_THAT(to_vector(rate), near({6.667e-4, 1.5e-3, 1e-3, 1e-3, 1e-5, 1e-2}, 1e-7));
}

TEST(Losses, TakeTheWorseOfClippedAndUnclipped) {
  EXPECT_NEAR(surrogate_loss(of({1.5, 1.5, 0.5, 0.5}), of({1, -1, 1, -1}), 0.2).item<float>(),
              (-1.2 + 1.5 - 0.5 + 0.8) / 4, 1e-6);
  EXPECT_NEAR(value_loss(of({1, -1}), of({0, 0}), of({1, 1}), 0.2).item<float>(), (0.64 + 4) / 2,
              1e-6);
  EXPECT_THAT(to_vector(standardize(of({1, 2, 3}), {})), near({-1, 0, 1}));
}

TEST(Normalizer, MergesMoments) {
  Normalizer normalizer(1, true, at::kCPU);
  normalizer.absorb(of({1, 3}).unsqueeze(1), {});
  normalizer.absorb(of({5, 7}).unsqueeze(1), {});
  EXPECT_THAT(to_vector(normalizer(of({4, 7}).unsqueeze(1))), near({0, 1.335667}));
}

TEST(Normalizer, DoesNotDependOnHowRowsAreBatched) {
  const Tensor rows = noise({200, 3}, 1) * 3 + 100;
  for (const int pieces : {1, 7, 200}) {
    Normalizer normalizer(3, true, at::kCPU);
    for (const Tensor& piece : rows.chunk(pieces)) normalizer.absorb(piece, {});
    EXPECT_THAT(to_vector(normalizer(rows)),
                near(to_vector((rows - rows.mean(0)) / (rows.std(0, false) + 0.01)), 1e-4));
  }
}

TEST(Adam, ClipsThenFollowsItsFormula) {
  const Tensor x = of({0, 0}).requires_grad_();
  Adam adam(x);
  for (const Floats& gradient : {Floats{30, 40}, Floats{-0.6, 0}}) {
    (x * of(gradient)).sum().backward();
    adam.step(at::full({}, 0.1), 1, {});
  }
  // Clipped, the first gradient is (0.6, 0.8).
  EXPECT_THAT(to_vector(x), near({-0.1 + 0.1 * 0.01 / 0.19, -0.167006}));
}

TEST(GaussianPolicy, AgreesWithTheLearnersNetworkInAnyShard) {
  sdk::Random random(1);
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<int> widths(2 + random.below(3));
    for (int& width : widths) width = 1 + static_cast<int>(random.below(70));
    const int rows = 1 + static_cast<int>(random.below(13));
    const Tensor observation = noise({rows, widths.front()}, trial) * 3;
    Normalizer normalizer(widths.front(), true, at::kCPU);
    normalizer.absorb(noise({9, widths.front()}, 99) + 1, {});
    const Mlp network(widths, {}, random, at::kCPU);
    const Floats sigma(widths.back(), 0.3F);
    const GaussianPolicy policy(network.freeze(normalizer), sigma);

    const auto act = [&](int shard) {
      const Tensor action = at::zeros({rows, widths.back()});
      const Tensor extra = at::zeros({rows, widths.back() + 1});
      Floats scratch(static_cast<size_t>(shard) * GaussianPolicy::scratch_width(widths));
      for (int first = 0; first < rows; first += shard) {
        policy.act({sizeof(TandemActArgs),
                    {first, std::min(shard, rows - first), 0},
                    1,
                    5,
                    6,
                    observation.data_ptr<float>(),
                    nullptr,
                    action.data_ptr<float>(),
                    extra.data_ptr<float>(),
                    nullptr,
                    scratch.data()});
      }
      return std::pair(action, extra);
    };
    const auto [action, extra] = act(rows);
    const Tensor mean = network(normalizer(observation)).rows;
    EXPECT_THAT(to_vector(extra.slice(1, 0, -1)), near(to_vector(mean)));
    EXPECT_THAT(to_vector(extra.select(1, -1)),
                near(to_vector(log_density(action, mean, of(sigma))), 1e-3));
    EXPECT_EQ(to_vector(act(3).first), to_vector(action));
  }
}

// Four steps of some environments, with three observations and two actions.
struct Batch {
  Tensor observation, next_observation, reward, end, action, extra;

  Batch envs(int first, int count) const {
    const auto cut = [&](const Tensor& all) {
      return all.narrow(1, first, count).clone(at::MemoryFormat::Contiguous);
    };
    return {cut(observation), cut(next_observation), cut(reward),
            cut(end),         cut(action),           cut(extra)};
  }
};

class TestLearner {
 public:
  explicit TestLearner(const Json& changes = Json::object(), const TandemPeers* peers = nullptr) {
    Config config({"", "", Json::parse(R"({"steps": 4, "epochs": 1, "minibatches": 1,
        "actor_hidden": [8], "critic_hidden": [], "gamma": 0.9, "lambda": 0.8})")});
    config.add({"", "", changes});
    const Section settings = config.root();
    const TandemDeviceInfo cpu{sizeof(cpu), "", "cpu", {kDLCPU, 0}, 1, 0};
    learner_ =
        make_ppo({sizeof(TandemLearnerArgs), settings.table(), "default", 1, 8, 3, 3, 2, &cpu});
    learner_->start({sizeof(TandemStartArgs), nullptr, nullptr, nullptr, peers});
  }

  Batch collect(int envs) const {
    const Tensor seen = noise({5, envs, 3}, 1);
    Batch batch{seen.slice(0, 0, 4),     seen.slice(0, 1).clone(),
                noise({4, envs}, 2),     at::zeros({4, envs}, at::kByte),
                at::zeros({4, envs, 2}), at::zeros({4, envs, 3})};
    Floats scratch(size_t{4} * envs * learner_->plan().scratch_width);
    learner_->snapshot()->act({sizeof(TandemActArgs),
                               {0, 4 * envs, 0},
                               1,
                               0,
                               0,
                               batch.observation.data_ptr<float>(),
                               nullptr,
                               batch.action.data_ptr<float>(),
                               batch.extra.data_ptr<float>(),
                               nullptr,
                               scratch.data()});
    return batch;
  }

  std::map<std::string, double> update(const Batch& batch) {
    const auto lend = [](const Tensor& tensor) {
      const DLDataType type =
          tensor.is_floating_point() ? sdk::dtype_of<float>() : sdk::dtype_of<uint8_t>();
      return DLTensor{tensor.data_ptr(),
                      {kDLCPU, 0},
                      static_cast<int>(tensor.dim()),
                      type,
                      const_cast<int64_t*>(tensor.sizes().data()),
                      nullptr,
                      0};
    };
    const TandemExperience experience{sizeof(experience),
                                      lend(batch.observation),
                                      lend(batch.observation),
                                      lend(batch.action),
                                      lend(batch.extra),
                                      lend(batch.reward),
                                      lend(batch.end),
                                      lend(batch.next_observation),
                                      lend(batch.next_observation),
                                      {}};
    const TandemValue names = learner_->plan().metrics;
    std::vector<double> values(names.count);
    learner_->update({sizeof(TandemUpdateArgs), &experience, values.data(), nullptr,
                      [](void* /*context*/) { return 0; }});
    std::map<std::string, double> metrics;
    for (size_t i = 0; i < names.count; ++i) metrics[names.texts[i]] = values[i];
    return metrics;
  }

  // Every saved float32 tensor.
  std::map<std::string, Floats> state() {
    using State = std::map<std::string, Floats>;
    State state;
    const auto keep = [](void* into, const char* name, const DLTensor* tensor,
                         TandemError* /*error*/) {
      if (tensor->dtype.bits == 32) {
        (*static_cast<State*>(into))[name] = to_vector(borrow(*tensor, at::kCPU));
      }
      return TandemStatus{TANDEM_OK};
    };
    learner_->save({sizeof(TandemArchive), &state, keep, nullptr});
    return state;
  }

 private:
  std::unique_ptr<TandemLearner> learner_;
};

TEST(Ppo, TheFirstMinibatchHasRatioOneAndNoKl) {
  TestLearner learner(Json{{"clip", 1e-4}});
  for (int iteration = 0; iteration < 3; ++iteration) {
    auto metrics = learner.update(learner.collect(8));
    EXPECT_NEAR(metrics["kl"], 0, 1e-6);
    EXPECT_EQ(metrics["clip_fraction"], 0);
  }
}

TEST(Ppo, TheCriticsTargetsAreUnstandardisedReturnsWithFinalObservations) {
  TestLearner learner(Json{{"normalize", false}});
  Batch batch = learner.collect(2);
  batch.end[1][0] = int{TANDEM_END_TERMINATED};
  batch.end[1][1] = int{TANDEM_END_TRUNCATED};
  batch.next_observation[1] += 5;
  auto state = learner.state();
  const auto value = [&](const Tensor& seen) {
    return seen.matmul(of(state["critic/layer_1_of_1/weight"])) +
           state["critic/layer_1_of_1/bias"][0];
  };
  // Before the first step V = V_old, so the loss is the mean squared advantage.
  const Tensor advantage = advantages(batch.reward, batch.end, value(batch.observation),
                                      value(batch.next_observation), 0.9, 0.8);
  EXPECT_NEAR(learner.update(batch)["value_loss"], advantage.square().mean().item<float>(), 1e-5);
}

TEST(Ppo, ADivergedStepNeverReachesTheWeights) {
  TestLearner clean(Json{{"epochs", 2}});
  TestLearner poisoned(Json{{"epochs", 2}});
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

// Sums between two threads.
struct Pair {
  struct Rank {
    Pair* pair;
    int index;
  };
  static TandemStatus sum(void* context, const DLTensor* tensor, TandemError* /*error*/) {
    const auto [pair, index] = *static_cast<Rank*>(context);
    const Tensor mine = at::from_blob(tensor->data, sdk::shape_of(*tensor),
                                      tensor->dtype.bits == 64 ? at::kDouble : at::kFloat);
    pair->parts[index] = mine.clone();
    pair->meeting.arrive_and_wait();
    mine.copy_(pair->parts[0] + pair->parts[1]);
    pair->meeting.arrive_and_wait();
    return TANDEM_OK;
  }
  std::array<Tensor, 2> parts;
  std::barrier<> meeting{2};
};

TEST(Ppo, TwoPeersEqualOneLearnerOnTheJoinedBatch) {
  const Json settings{{"epochs", 3}};
  TestLearner alone(settings);
  const Batch batch = alone.collect(16);
  alone.update(batch);

  Pair pair;
  std::array<std::map<std::string, Floats>, 2> states;
  const auto work = [&](int index) {
    Pair::Rank rank{&pair, index};
    const TandemPeers peers{sizeof(peers), &rank, index, 2, Pair::sum};
    TestLearner learner(settings, &peers);
    learner.update(batch.envs(8 * index, 8));
    states[index] = learner.state();
  };
  std::thread other(work, 1);
  work(0);
  other.join();

  EXPECT_EQ(states[0], states[1]);
  for (const auto& [name, expected] : alone.state()) {
    EXPECT_THAT(states[0][name], near(expected)) << name;
  }
}

}  // namespace
}  // namespace tandem::algos
