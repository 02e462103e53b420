// Normalisation fused with its activation, for the CPU. LibTorch would take a pass over the rows
// for each step of these. Arrays have rows of `stride`, and an output may be its input.
#pragma once

#include <cstddef>

namespace tandem::algos {

struct NormRows {
  size_t rows, width;
  const float *gain, *bias;  // [width]
  size_t stride = width;
};

// y = SiLU(gain * LayerNorm(x) + bias)
void norm_silu_forward(const NormRows& shape, const float* x, float* y);
// Its backward pass. Writes `dx`, and adds to `d_gain` and `d_bias`.
void norm_silu_backward(const NormRows& shape, const float* x, const float* dy, float* dx,
                        float* d_gain, float* d_bias);

// Adds each column's sums of x - origin, and of its square.
void sum_deviations(size_t rows, size_t width, size_t stride, const float* x, const float* origin,
                    float* sums, float* squares);

// z = (x - mean) * scale + shift, and y = z or ReLU(z).
struct ScaledRows {
  size_t rows, width, stride;
  const float *mean, *scale, *shift;  // [width]
  bool relu;
};
void scale_forward(const ScaledRows& shape, const float* x, float* y);
// Adds each column's sums of dz * (x - mean), and of dz.
void sum_scale_gradients(const ScaledRows& shape, const float* x, const float* dy, float* weighted,
                         float* plain);
// dx = scale * (dz - slope * (x - mean) - offset)
void scale_backward(const ScaledRows& shape, const float* x, const float* dy, const float* slope,
                    const float* offset, float* dx);

}  // namespace tandem::algos
