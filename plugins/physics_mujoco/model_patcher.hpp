// Per-environment patches to an mjModel.
//
// Each worker has one model. An environment's patch holds the bytes that its randomised parameters
// change, including the constants that MuJoCo derives from them. It is applied before each step.
#pragma once

#include <mujoco/mujoco.h>

#include <cstddef>
#include <span>
#include <vector>

#include "tandem/abi/physics.h"

namespace tandem::mujoco {

class ModelPatcher {
 public:
  ModelPatcher(mjModel& m, std::span<const TandemParameter> parameters);

  size_t bytes() const { return bytes_; }
  // Sets the parameters to `values`, and stores the result in `patch`. Overwrites `scratch`.
  void make_patch(const double* values, mjData& scratch, std::byte* patch) const;
  void apply(const std::byte* patch) const;

 private:
  template <class Element>
  void add_region(Element* first, mjtSize count);

  mjModel& model_;
  std::vector<TandemParameter> parameters_;
  std::vector<std::span<std::byte>> regions_;
  size_t bytes_ = 0;
};

}  // namespace tandem::mujoco
