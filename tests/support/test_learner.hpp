// A learner outside the host, with three observations and two actions.
#pragma once

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <map>

#include "common/algorithm.hpp"
#include "common/tensors.hpp"
#include "host/config.hpp"
#include "pipeline/spaces.hpp"
#include "support/helpers.hpp"
#include "tandem/sdk/mirror.hpp"
#include "tandem/sdk/random.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem::algos {

using Floats = std::vector<float>;

inline Tensor of(const Floats& values) { return at::tensor(values, at::kFloat); }
inline Tensor row(const Floats& values) { return of(values).unsqueeze(0); }
inline auto near(const Floats& expected, float tolerance = 1e-5F) {
  return testing::Pointwise(testing::FloatNear(tolerance), expected);
}
inline Tensor noise(at::IntArrayRef shape, uint64_t seed) {
  sdk::Random random(seed);
  return generate(shape, [&] { return random.normal(); });
}

// The host's arrays for a policy that acts on `rows` environments.
struct Actor {
  Actor(int rows, int actions, int scratch_width, int hidden_width = 0)
      : action(at::zeros({rows, actions})),
        extra(at::zeros({rows, actions + 1})),
        state(at::zeros({rows, hidden_width > 0 ? hidden_width : actions + 1})),
        episode_step(rows),
        scratch(static_cast<size_t>(rows) * scratch_width) {}

  // In shards of `shard` environments, or all at once.
  Tensor act(const TandemPolicy& policy, const Tensor& observation, bool explore, int shard = 0) {
    const int rows = static_cast<int>(action.size(0));
    const int size = shard > 0 ? shard : rows;
    for (int first = 0; first < rows; first += size) {
      policy.act({sizeof(TandemActArgs),
                  {first, std::min(size, rows - first), 0},
                  explore ? 1 : 0,
                  5,
                  step,
                  observation.data_ptr<float>(),
                  episode_step.data(),
                  action.data_ptr<float>(),
                  extra.data_ptr<float>(),
                  state.data_ptr<float>(),
                  scratch.data(),
                  nullptr,
                  nullptr});
    }
    return action.clone();
  }
  void advance() {
    ++step;
    for (int32_t& age : episode_step) ++age;
  }

  Tensor action, extra, state;
  std::vector<int32_t> episode_step;
  Floats scratch;
  uint64_t step = 0;
};

// [steps, envs] or [batches, rows].
struct Batch {
  Tensor observation, next_observation, reward, end, action, extra, discount;
  Tensor initial_hidden{}, teacher_action{};

  Batch envs(int first, int count) const {
    const auto cut = [&](const Tensor& all) {
      return all.narrow(1, first, count).clone(at::MemoryFormat::Contiguous);
    };
    return {cut(observation), cut(next_observation), cut(reward), cut(end), cut(action),
            cut(extra),       cut(discount)};
  }
};

class TestLearner {
 public:
  using State = std::map<std::string, Floats>;
  using Make = std::unique_ptr<TandemLearner> (*)(const TandemLearnerArgs&);

  // The mirror exchanges the first two observations and negates the third, and exchanges the
  // actions.
  TestLearner(Make make, const Json& settings, const char* preset = "default",
              const TandemPeers* peers = nullptr) {
    at::set_num_threads(1);
    Config config({"", "", settings});
    const Section section = config.root();
    const TandemDeviceInfo cpu{sizeof(cpu), "", "cpu", {kDLCPU, 0}, 1, 0, 0, 0};
    const sdk::Mirror seen{{1, 0, 2}, {1, 1, -1}};
    const sdk::Mirror done{{1, 0}, {1, 1}};
    const std::vector<GroupSpace> groups{
        {"actor", 3, 0, seen}, {"critic", 3, 1, seen}, {"novelty", 3, 2, seen}};
    const GroupList lent(groups);
    learner =
        make({sizeof(TandemLearnerArgs), section.table(), preset, 1, 8, 3, 3, 2, &cpu, seen.view(),
              seen.view(), done.view(), nullptr, groups.size(), lent.data(), 0.02});
    section.finish();
    learner->start({sizeof(TandemStartArgs), nullptr, nullptr, nullptr, peers});
  }

  static Tensor mirrored(const Tensor& observation) {
    return observation.matmul(of({0, 1, 0, 1, 0, 0, 0, 0, -1}).view({3, 3}));
  }

  Actor actor(int rows) const {
    return {rows, 2, learner->plan().scratch_width, learner->plan().hidden_width};
  }

  Batch collect(int envs, int steps = 4) const {
    const Tensor seen = noise({steps + 1, envs, 3}, 1);
    Actor acting = actor(steps * envs);
    acting.act(*learner->snapshot(), seen, true);
    return {seen.slice(0, 0, steps).clone(),
            seen.slice(0, 1).clone(),
            noise({steps, envs}, 2),
            at::zeros({steps, envs}, at::kByte),
            acting.action.view({steps, envs, 2}),
            acting.extra.view({steps, envs, 3}),
            at::full({steps, envs}, 0.97)};
  }

  // Valid until the next call on this thread.
  static TandemExperience lend(const Batch& batch) {
    const auto view = [](const Tensor& tensor) {
      if (!tensor.defined()) return DLTensor{};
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
    static thread_local std::vector<TandemGroupTensors> groups;
    groups.clear();
    for (const char* name : {"actor", "critic", "novelty"}) {
      groups.push_back({name, view(batch.observation), view(batch.next_observation)});
    }
    return {sizeof(TandemExperience),
            view(batch.observation),
            view(batch.observation),
            view(batch.action),
            view(batch.extra),
            view(batch.reward),
            view(batch.end),
            view(batch.next_observation),
            view(batch.next_observation),
            view(batch.discount),
            groups.size(),
            groups.data(),
            view(batch.initial_hidden),
            view(batch.teacher_action)};
  }

  std::map<std::string, double> update(const Batch& batch) const {
    const TandemExperience experience = lend(batch);
    const TandemValue names = learner->plan().metrics;
    std::vector<double> values(names.count);
    learner->update({sizeof(TandemUpdateArgs), &experience, values.data(), nullptr,
                     [](void* /*context*/) { return 0; }});
    std::map<std::string, double> metrics;
    for (size_t i = 0; i < names.count; ++i) metrics[names.texts[i]] = values[i];
    return metrics;
  }

  // Every saved float32 tensor.
  State state() const {
    State state;
    const auto keep = [](void* into, const char* name, const DLTensor* tensor,
                         TandemError* /*error*/) {
      if (tensor->dtype.bits == 32) {
        (*static_cast<State*>(into))[name] = to_vector(borrow(*tensor, at::kCPU));
      }
      return TandemStatus{TANDEM_OK};
    };
    learner->save({sizeof(TandemArchive), &state, keep, nullptr, nullptr}, TANDEM_PART_ALL);
    return state;
  }

  // Loads weights from a changed `state`. Those in float64 become 0.
  void load(State state) const {
    const auto give = [](void* from, const char* name, const DLTensor* tensor,
                         TandemError* /*error*/) {
      std::fill_n(sdk::elements(*tensor), sdk::byte_size(*tensor), std::byte{0});
      const Floats& values = (*static_cast<State*>(from))[name];
      std::copy(values.begin(), values.end(), sdk::elements<float>(*tensor));
      return TandemStatus{TANDEM_OK};
    };
    learner->load({sizeof(TandemArchive), &state, give, nullptr,
                   [](void*, const char*, const int64_t**) { return -1; }},
                  TANDEM_PART_WEIGHTS);
  }

  std::unique_ptr<TandemLearner> learner;
};

}  // namespace tandem::algos
