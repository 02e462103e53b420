// An algorithm without LibTorch: REINFORCE for a linear Gaussian policy. The host collects the
// rollouts, so this is only the mathematics.
#include <cmath>
#include <numeric>
#include <string_view>

#include "tandem/abi/algorithm.h"
#include "tandem/sdk/random.hpp"
#include "tandem/sdk/settings.hpp"
#include "tandem/sdk/tensor.hpp"

using namespace tandem::sdk;

struct TandemPolicy {
  int64_t inputs, outputs;
  float sigma;
  std::vector<float> weight, bias;  // [inputs, outputs] and [outputs]

  float mean(const float* observation, int64_t output) const {
    float sum = bias[output];
    for (int64_t i = 0; i < inputs; ++i) sum += observation[i] * weight[i * outputs + output];
    return sum;
  }

  void act(const TandemActArgs& args) const {
    for (int64_t env = args.range.first; env < args.range.first + args.range.count; ++env) {
      Random random(args.random_key, env, args.step);
      for (int64_t j = 0; j < outputs; ++j) {
        const float noise = args.explore != 0 ? sigma * random.normal() : 0;
        args.action[env * outputs + j] = mean(args.observation + env * inputs, j) + noise;
      }
    }
  }

  // Saving, loading and exporting all pass each tensor by name to a function of the host's.
  template <class Function>
  void each_tensor(Function function, void* context) const {
    call(function, context, "weight", TensorView(weight.data(), {inputs, outputs}).get());
    call(function, context, "bias", TensorView(bias).get());
  }
};

struct TandemLearner {
  explicit TandemLearner(const TandemLearnerArgs& args) {
    const Settings settings(args.settings);
    if (args.device->shares_host_memory == 0) {
      settings.reject("", "reinforce learns on the CPU; add --device cpu");
    }
    rate = settings.number("learning_rate", 0.05, kPositive);
    gamma = settings.number("gamma", 0.9, kFraction);
    policy.inputs = args.observation_width;
    policy.outputs = args.action_width;
    policy.sigma = static_cast<float>(settings.number("sigma", 0.3, kPositive));
    policy.weight.resize(policy.inputs * policy.outputs);
    policy.bias.resize(policy.outputs);
    plan.schedule = TANDEM_SCHEDULE_ON_POLICY;
    plan.envs = args.envs > 0 ? args.envs : 256;
    plan.steps = settings.integer("steps", 32, {1, 1e4});
    plan.iterations = 100;
    plan.metrics = metrics.value();
  }

  // Advantage: each step's discounted return minus a baseline, its mean over the environments.
  std::vector<double> advantages(const TandemExperience& rollout) const {
    const float* reward = elements<float>(rollout.reward);
    const uint8_t* end = elements<uint8_t>(rollout.end);
    std::vector<double> returns(plan.envs);
    std::vector<double> all(static_cast<size_t>(plan.steps) * plan.envs);
    for (int64_t step = plan.steps - 1; step >= 0; --step) {
      const int64_t first = step * plan.envs;
      for (int env = 0; env < plan.envs; ++env) {
        const double later = end[first + env] == TANDEM_END_NONE ? returns[env] : 0;
        returns[env] = reward[first + env] + gamma * later;
      }
      const double baseline = std::accumulate(returns.begin(), returns.end(), 0.0) / plan.envs;
      for (int env = 0; env < plan.envs; ++env) all[first + env] = returns[env] - baseline;
    }
    return all;
  }

  // One step of fixed length along the gradient.
  void update(const TandemUpdateArgs& args) {
    const TandemExperience& rollout = *args.experience;
    const std::vector<double> advantage = advantages(rollout);
    const int64_t weights = std::ssize(policy.weight);
    std::vector<double> gradient(weights + policy.outputs);
    for (int64_t row = 0; row < std::ssize(advantage); ++row) {
      if (elements<uint8_t>(rollout.end)[row] == TANDEM_END_DIVERGED) continue;
      const float* seen = elements<float>(rollout.observation) + row * policy.inputs;
      const float* done = elements<float>(rollout.action) + row * policy.outputs;
      for (int64_t j = 0; j < policy.outputs; ++j) {
        const double pull = advantage[row] * (done[j] - policy.mean(seen, j));
        for (int64_t i = 0; i < policy.inputs; ++i)
          gradient[i * policy.outputs + j] += pull * seen[i];
        gradient[weights + j] += pull;
      }
    }
    const double norm =
        std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 1e-30));
    for (int64_t i = 0; i < std::ssize(gradient); ++i) {
      float& value = i < weights ? policy.weight[i] : policy.bias[i - weights];
      value += static_cast<float>(rate * gradient[i] / norm);
    }
    args.metrics[0] = norm;
  }

  void export_onnx(const TandemOnnxBuilder& graph) const {
    policy.each_tensor(graph.constant, graph.context);
    call(graph.node, graph.context, "Gemm", TextList({"obs", "weight", "bias"}).value(),
         TextList({"action"}).value(), nullptr, 0);
  }

  TandemPlan plan = sized<TandemPlan>();
  TextList metrics{{"gradient_norm"}};
  TandemPolicy policy{};
  double rate, gamma;
};

namespace {

// `guard` turns an exception into a status, since none may cross the ABI.
TandemAlgorithmApi make_api() {
  auto api = sized<TandemAlgorithmApi>();
  api.create = [](const TandemLearnerArgs* args, TandemLearner** learner, TandemError* error) {
    return guard(error, [&] { *learner = new TandemLearner(upgrade(args)); });
  };
  api.destroy = [](TandemLearner* learner) { delete learner; };
  api.plan = [](const TandemLearner* learner) { return &learner->plan; };
  api.start = [](TandemLearner*, const TandemStartArgs*, TandemError*) -> TandemStatus {
    return TANDEM_OK;
  };
  api.update = [](TandemLearner* learner, const TandemUpdateArgs* args, TandemError* error) {
    return guard(error, [&] { learner->update(upgrade(args)); });
  };
  api.snapshot = [](TandemLearner* learner, TandemPolicy** policy, TandemError* error) {
    return guard(error, [&] { *policy = new TandemPolicy(learner->policy); });
  };
  api.release = [](TandemPolicy* policy) { delete policy; };
  api.act = [](const TandemPolicy* policy, const TandemActArgs* args, TandemError* error) {
    return guard(error, [&] { policy->act(upgrade(args)); });
  };
  api.save = api.load = [](TandemLearner* learner, const TandemArchive* archive, TandemPart,
                           TandemError* error) {
    return guard(error, [&] { learner->policy.each_tensor(archive->transfer, archive->context); });
  };
  api.export_onnx = [](TandemLearner* learner, const TandemOnnxBuilder* graph, TandemError* error) {
    return guard(error, [&] { learner->export_onnx(*graph); });
  };
  return api;
}

const void* find(const char* kind, const char* name) {
  static const TandemAlgorithmApi api = make_api();
  const bool is_ours =
      std::string_view(kind) == "algorithm" && std::string_view(name) == "reinforce";
  return is_ours ? &api : nullptr;
}

}  // namespace

const TandemPlugin* tandem_plugin(const TandemHost* /*host*/, TandemError* /*error*/) {
  static const TandemPlugin plugin{sizeof(plugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR, find};
  return &plugin;
}
