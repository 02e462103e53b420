// Steps as many environments at once as a vector register has lanes.
#pragma once

#include <cstdint>
#include <memory>

#include "mechanism.hpp"

namespace tandem::simd {

inline constexpr int kMostLanes = 16;

// The environments that share a register.
struct Block {
  float* numbers;  // for each index of the layout, a float for each lane; aligned as a register
  int first_env;
  uint32_t chosen;  // a bit for each lane to work on. The others keep their numbers and rows.
};

// One for each thread.
class Stepper {
 public:
  virtual ~Stepper() = default;
  // Reads the inputs' rows and writes the outputs'. With no substeps, it only finds the forces.
  virtual void advance(const Block& block, int substeps) = 0;
};

// The stepper for one instruction set.
struct Kernel {
  int lanes;
  std::unique_ptr<Stepper> (*make)(const Mechanism&, const TandemPhysicsArrays&);
};

// The widest that this processor runs, within `most_lanes`. Null `make` if all are wider.
Kernel choose_kernel(int most_lanes);

}  // namespace tandem::simd
