// An algorithm plugin's learner.
#pragma once

#include "env/statistics.hpp"
#include "host/archive.hpp"
#include "host/stop.hpp"
#include "pipeline/columns.hpp"
#include "pipeline/peers.hpp"

namespace tandem {

inline constexpr const char* kDefaultAlgorithm = "ppo";

struct LearnerOptions {
  std::string preset;
  uint64_t seed = 0;
  int envs = 0;  // 0: the algorithm chooses
};

class Learner {
 public:
  // `algorithm` is the run manifest's section. Nothing large is allocated before `start`.
  Learner(const Catalog& catalog, const Section& algorithm, const Spaces& spaces,
          const Device& device, const LearnerOptions& options);
  Learner(const Provider& provider, const Section& algorithm, const Spaces& spaces,
          const Device& device, const LearnerOptions& options);

  const Provider& provider() const { return provider_; }
  const TandemAlgorithmApi& api() const { return api_; }
  const TandemPlan& plan() const { return plan_; }
  // The index of the plan's `privileged_group`, or -1.
  int privileged_group() const { return privileged_group_; }
  const Schema& schema() const { return schema_; }

  // Collective among the `learners` of the same weights.
  void start(const Group& learners = {}, bool device_sums = true);
  // Once started.
  Peers& peers() { return *peers_; }
  const Peers& peers() const { return *peers_; }
  void observe(const TandemExperience& rollout) {
    sdk::call(api_.observe, handle_.get(), &rollout);
  }
  // If this is stopped or fails, `load` before going on.
  Metrics update(const TandemExperience& experience, const StopFlag& stop);
  Handle<TandemPolicy> snapshot() const;
  // The tensors' names begin with `prefix`.
  void save(Archive& archive, TandemPart part, const std::string& prefix = kPrefix) const;
  void load(const Archive& archive, TandemPart part, const std::string& prefix = kPrefix);
  bool can_warm_start() const { return api_.warm_start != nullptr; }
  // See TandemWarmStartArgs. Returns the plugin's notes.
  sdk::Texts warm_start(const Archive& archive, const std::vector<int32_t>& stored_column,
                        bool same_critic_inputs);
  void export_onnx(const TandemOnnxBuilder& builder) const;

 private:
  static constexpr const char* kPrefix = "learner/";

  const Device& device_;
  Provider provider_;
  TandemAlgorithmApi api_;
  std::unique_ptr<Peers> peers_;
  Handle<TandemLearner> handle_{nullptr, nullptr};
  TandemPlan plan_{};
  int privileged_group_ = -1;
  Schema schema_;
};

}  // namespace tandem
