// What every learner here has: a plan, a device, peers, and named tensors to store.
#pragma once

#include "common/algorithm.hpp"
#include "common/graphs.hpp"
#include "common/warm_start.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem::algos {

class TorchLearner : public TandemLearner {
 public:
  explicit TorchLearner(const TandemLearnerArgs& args)
      : device_(args.device->runtime_device),
        seed_(args.seed),
        abi_device_(args.device->device),
        actor_inputs_(args.observation_width) {}

  const TandemPlan& plan() const override { return plan_; }
  void start(const TandemStartArgs& args) override {
    peers_ = Peers(args.peers, abi_device_);
    graphs_ = Graphs(args);
  }
  void save(const TandemArchive& archive, TandemPart part) override {
    save_tensors(list(part), archive);
  }
  void load(const TandemArchive& archive, TandemPart part) override {
    load_tensors(list(part), archive);
  }
  void warm_start(const TandemWarmStartArgs& args) override {
    warm_start_tensors(list(TANDEM_PART_POLICY), list(TANDEM_PART_WEIGHTS), actor_inputs_, args);
  }

 protected:
  // Everything that a checkpoint holds.
  virtual NamedTensors list(TandemPart part) const = 0;

  uint64_t key_for(const char* purpose) const { return sdk::derive_key(seed_, purpose); }
  sdk::Random random_for(const char* purpose) const { return sdk::Random(key_for(purpose)); }
  at::TensorOptions floats() const { return at::device(device_).dtype(at::kFloat); }

  const at::Device device_;
  TandemPlan plan_{};
  Peers peers_;
  Graphs graphs_;

 private:
  const uint64_t seed_;
  const DLDevice abi_device_;
  const int actor_inputs_;
};

}  // namespace tandem::algos
