// The model constants that may differ between environments.
#pragma once

#include "mechanism.hpp"

namespace tandem::simd {

// A strided view of one environment's data within a block.
struct Lane {
  float* first;
  ptrdiff_t stride;

  float& operator[](ptrdiff_t index) const { return first[index * stride]; }
  void write(ptrdiff_t index, const mjtNum* values, ptrdiff_t count) const {
    for (ptrdiff_t i = 0; i < count; ++i) (*this)[index + i] = static_cast<float>(values[i]);
  }
};

// Writes every entry of the layout after the state.
void write_constants(const mjModel& m, const Mechanism& mechanism, Lane lane);

}  // namespace tandem::simd
