// Steps as many environments at once as a vector register has lanes.
#pragma once

#include <cstdint>
#include <memory>

#include "mechanism.hpp"

namespace tandem::simd {

inline constexpr int kMaxLanes = 16;

// The environments that share a register.
struct Block {
  float* data;  // [Layout::size][lanes], aligned for vector loads
  int first_env;
  uint32_t selected;  // one bit per lane to step; other lanes keep their data and outputs
};

// One for each thread.
class Stepper {
 public:
  virtual ~Stepper() = default;
  // Reads the host's input arrays and writes its output arrays. With zero substeps it runs the
  // forward dynamics without integrating.
  virtual void advance(const Block& block, int substeps) = 0;
};

// The stepper for one instruction set.
struct Kernel {
  int lanes;
  std::unique_ptr<Stepper> (*make)(const Mechanism&, const TandemPhysicsArrays&);
};

// The widest kernel of at most `max_lanes` that this processor runs. `make` is null if there is
// none.
Kernel choose_kernel(int max_lanes);

}  // namespace tandem::simd
