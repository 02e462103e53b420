// The steps of an update that are not layers, for arrays on the CPU.
#pragma once

#include <cstddef>

namespace tandem::algos {

float dot_product(const float* a, const float* b, size_t size);

// In place on one row. Returns the mean of log_softmax(x) under any `weights`, whose sum is 1.
float softmax_row(float* x, size_t width, const float* weights = nullptr);

// A squashed Gaussian's sample, for each element. The log of its deviation is centre + half_range *
// tanh(`spread`).
struct SquashedArrays {
  size_t size;
  float centre, half_range;
  const float* noise;
  float* mean;    // becomes the action, tanh(mean + deviation * noise)
  float* spread;  // becomes its tanh
  float* offset;  // receives deviation * noise
  float* cost;    // receives -log_prob, less ln(2 pi) / 2
};
void squash(const SquashedArrays& arrays);

// With g = gradient_scale * gradient: m += (1 - beta1) (g - m), v += (1 - beta2) (g^2 - v), and
// parameter = decay * parameter - step * m / (sqrt(v) * root_correction + epsilon).
struct AdamFactors {
  float gradient_scale, beta1, beta2, decay, step, root_correction, epsilon;
};
void adam_step(const AdamFactors& factors, size_t size, const float* gradient, float* first_moment,
               float* second_moment, float* parameters);

}  // namespace tandem::algos
