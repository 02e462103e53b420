// A batch of environments, stored in blocks of one SIMD width.
#pragma once

#include <hwy/aligned_allocator.h>

#include <vector>

#include "constants.hpp"
#include "model.hpp"
#include "stepper.hpp"

namespace tandem::simd {

// A model that the engine supports, and the kernel that will step it.
class Model : public mujoco::Model {
 public:
  explicit Model(const TandemModelArgs& args);
  const Kernel& kernel() const { return kernel_; }
  int lanes() const { return kernel_.lanes; }

 private:
  Kernel kernel_{};
};

class Batch {
 public:
  Batch(const Model& model, const TandemBatchArgs& args);
  static uint64_t bytes(const Model& model, const TandemBatchArgs& args);

  void reset(TandemRange range, const uint8_t* mask);
  void step(TandemRange range, int substeps);
  std::span<const std::byte> save();
  void restore(std::span<const std::byte> bytes);

 private:
  struct Worker {
    std::unique_ptr<Stepper> stepper;
    // Used to recompute an environment's constants from its randomised parameters.
    mujoco::ModelPointer model{nullptr, mj_deleteModel};
    mujoco::DataPointer scratch{nullptr, mj_deleteData};
  };

  Worker& worker(int index);
  Lane lane(ptrdiff_t env) const;
  void apply_parameters(Worker& worker, ptrdiff_t env);
  template <class IsSelected>
  void advance(TandemRange range, int substeps, IsSelected is_selected);

  mujoco::ModelPointer prototype_;
  Mechanism mechanism_;
  Kernel kernel_;
  int envs_;
  TandemPhysicsArrays arrays_;
  std::vector<TandemParameter> parameters_;
  std::vector<Worker> workers_;
  hwy::AlignedFreeUniquePtr<float[]> data_;
  std::vector<float> saved_;
};

}  // namespace tandem::simd
