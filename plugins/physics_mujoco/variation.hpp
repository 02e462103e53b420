// The parts of an mjModel that differ between environments.
//
// Each worker has one model. An environment keeps only the bytes that its parameters change, with
// the constants that MuJoCo derives from them, and they are copied in before it is stepped.
#pragma once

#include <mujoco/mujoco.h>

#include <cstddef>
#include <span>
#include <vector>

#include "tandem/abi/physics.h"

namespace tandem::mujoco {

class Variation {
 public:
  Variation(mjModel& m, std::span<const TandemParameter> parameters);

  size_t bytes() const { return bytes_; }
  // Gives the model these values, and stores the result in `patch`. Overwrites `scratch`.
  void make_patch(const double* values, mjData& scratch, std::byte* patch) const;
  void apply(const std::byte* patch) const;

 private:
  template <class Element>
  void include(Element* first, mjtSize count);

  mjModel& model_;
  std::vector<TandemParameter> parameters_;
  std::vector<std::span<std::byte>> parts_;
  size_t bytes_ = 0;
};

}  // namespace tandem::mujoco
