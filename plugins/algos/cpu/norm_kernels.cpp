#include "cpu/norm_kernels.hpp"

#include <cmath>

#include "cpu/dense_kernel.hpp"

// Highway compiles this file once for each instruction set, by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/norm_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::algos::HWY_NAMESPACE {
namespace {

// 1 + exp(-x), which is 1 / sigmoid(x).
template <class Tag, class Floats>
HWY_INLINE Floats inverse_sigmoid(Tag tag, Floats x) {
  const Floats t = hn::Mul(x, hn::Set(tag, -kLog2E));
  return hn::Add(power_of_two(tag, hn::Clamp(t, hn::Set(tag, -60), hn::Set(tag, 60))),
                 hn::Set(tag, 1));
}

// One row, with the mean and inverse standard deviation that standardise it.
struct StandardRow {
  HWY_INLINE void measure(const float* values, size_t width) {
    x = values;
    mean = row_mean(width, [=](auto tag, size_t i) HWY_ATTR { return hn::LoadU(tag, values + i); });
    const float variance = row_mean(width, [values, centre = mean](auto tag, size_t i) HWY_ATTR {
      const auto deviation = hn::Sub(hn::LoadU(tag, values + i), hn::Set(tag, centre));
      return hn::Mul(deviation, deviation);
    });
    scale = 1 / std::sqrt(variance + kNormEpsilon);
  }
  template <class Tag>
  HWY_INLINE hn::Vec<Tag> at(Tag tag, size_t i) const {
    return hn::Mul(hn::Sub(hn::LoadU(tag, x + i), hn::Set(tag, mean)), hn::Set(tag, scale));
  }

  const float* x;
  float mean, scale;
};

// Calls `body(row, its offset)`. A few rows are measured first, so that their sums overlap in time.
template <class Body>
HWY_INLINE void for_standard_rows(const NormRows& shape, const float* x, Body body) {
  constexpr size_t kGroup = 8;
  for (size_t first = 0; first < shape.rows; first += kGroup) {
    const size_t count = HWY_MIN(kGroup, shape.rows - first);
    StandardRow rows[kGroup];
    for (size_t i = 0; i < count; ++i) rows[i].measure(x + (first + i) * shape.stride, shape.width);
    for (size_t i = 0; i < count; ++i) body(rows[i], (first + i) * shape.stride);
  }
}

template <class Tag, class Floats>
HWY_INLINE void add_to(Tag tag, Floats values, float* sums) {
  hn::StoreU(hn::Add(hn::LoadU(tag, sums), values), tag, sums);
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> centred(Tag tag, const ScaledRows& shape, const float* x, size_t i) {
  return hn::Sub(hn::LoadU(tag, x + i), hn::LoadU(tag, shape.mean + i));
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> scaled(Tag tag, const ScaledRows& shape, const float* x, size_t i) {
  return hn::MulAdd(centred(tag, shape, x, i), hn::LoadU(tag, shape.scale + i),
                    hn::LoadU(tag, shape.shift + i));
}

// The gradient before any ReLU.
template <class Tag>
HWY_INLINE hn::Vec<Tag> relu_backward(Tag tag, const ScaledRows& shape, const float* x,
                                      const float* dy, size_t i) {
  const auto gradient = hn::LoadU(tag, dy + i);
  if (!shape.relu) return gradient;
  return hn::IfThenElseZero(hn::Gt(scaled(tag, shape, x, i), hn::Zero(tag)), gradient);
}

}  // namespace

void silu_forward(const NormRows& shape, const float* x, float* y) {
  const size_t width = shape.width;
  const float* gain = shape.gain;
  const float* bias = shape.bias;
  for_standard_rows(shape, x, [=](const StandardRow unit, size_t offset) HWY_ATTR {
    for_columns(width, [=](auto tag, size_t i) HWY_ATTR {
      const auto z =
          hn::MulAdd(unit.at(tag, i), hn::LoadU(tag, gain + i), hn::LoadU(tag, bias + i));
      hn::StoreU(hn::Div(z, inverse_sigmoid(tag, z)), tag, y + offset + i);
    });
  });
}

void silu_backward(const NormRows& shape, const float* x, const float* dy_rows, float* dx_rows,
                   float* d_gain, float* d_bias) {
  const size_t width = shape.width;
  const float* gain = shape.gain;
  const float* bias = shape.bias;
  for_standard_rows(shape, x, [=](const StandardRow unit, size_t offset) HWY_ATTR {
    const float* dy = dy_rows + offset;
    float* dx = dx_rows + offset;
    // First `dx` gets the gradient of the standardised row.
    const float mean = row_mean(width, [=](auto tag, size_t i) HWY_ATTR {
      const auto value = unit.at(tag, i);
      const auto z = hn::MulAdd(value, hn::LoadU(tag, gain + i), hn::LoadU(tag, bias + i));
      const auto gate = hn::Div(hn::Set(tag, 1), inverse_sigmoid(tag, z));
      const auto slope = hn::MulAdd(hn::Mul(z, gate), hn::Sub(hn::Set(tag, 1), gate), gate);
      const auto dz = hn::Mul(hn::LoadU(tag, dy + i), slope);
      add_to(tag, hn::Mul(dz, value), d_gain + i);
      add_to(tag, dz, d_bias + i);
      const auto d_value = hn::Mul(dz, hn::LoadU(tag, gain + i));
      hn::StoreU(d_value, tag, dx + i);
      return d_value;
    });
    const float projection = row_mean(width, [=](auto tag, size_t i) HWY_ATTR {
      return hn::Mul(hn::LoadU(tag, dx + i), unit.at(tag, i));
    });
    for_columns(width, [=](auto tag, size_t i) HWY_ATTR {
      const auto part = hn::MulAdd(unit.at(tag, i), hn::Set(tag, projection), hn::Set(tag, mean));
      hn::StoreU(hn::Mul(hn::Sub(hn::LoadU(tag, dx + i), part), hn::Set(tag, unit.scale)), tag,
                 dx + i);
    });
  });
}

void deviations(size_t rows, size_t width, size_t stride, const float* x, const float* origin,
                float* sums, float* squares) {
  for (size_t row = 0; row < rows; ++row, x += stride) {
    for_columns(width, [=](auto tag, size_t i) HWY_ATTR {
      const auto deviation = hn::Sub(hn::LoadU(tag, x + i), hn::LoadU(tag, origin + i));
      add_to(tag, deviation, sums + i);
      add_to(tag, hn::Mul(deviation, deviation), squares + i);
    });
  }
}

void scaling(const ScaledRows& shape, const float* x, float* y) {
  for (size_t row = 0; row < shape.rows; ++row, x += shape.stride, y += shape.stride) {
    for_columns(shape.width, [=](auto tag, size_t i) HWY_ATTR {
      const auto z = scaled(tag, shape, x, i);
      hn::StoreU(shape.relu ? hn::IfThenZeroElse(hn::Lt(z, hn::Zero(tag)), z) : z, tag, y + i);
    });
  }
}

void scaling_sums(const ScaledRows& shape, const float* x, const float* dy, float* weighted,
                  float* plain) {
  for (size_t row = 0; row < shape.rows; ++row, x += shape.stride, dy += shape.stride) {
    for_columns(shape.width, [=](auto tag, size_t i) HWY_ATTR {
      const auto dz = relu_backward(tag, shape, x, dy, i);
      add_to(tag, hn::Mul(dz, centred(tag, shape, x, i)), weighted + i);
      add_to(tag, dz, plain + i);
    });
  }
}

void scaling_backward(const ScaledRows& shape, const float* x, const float* dy, const float* slope,
                      const float* offset, float* dx) {
  const size_t width = shape.width;
  const size_t stride = shape.stride;
  for (size_t row = 0; row < shape.rows; ++row, x += stride, dy += stride, dx += stride) {
    for_columns(width, [=](auto tag, size_t i) HWY_ATTR {
      const auto part = hn::MulAdd(centred(tag, shape, x, i), hn::LoadU(tag, slope + i),
                                   hn::LoadU(tag, offset + i));
      hn::StoreU(hn::Mul(hn::Sub(relu_backward(tag, shape, x, dy, i), part),
                         hn::LoadU(tag, shape.scale + i)),
                 tag, dx + i);
    });
  }
}

}  // namespace tandem::algos::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::algos {

HWY_EXPORT(silu_forward);
HWY_EXPORT(silu_backward);
HWY_EXPORT(deviations);
HWY_EXPORT(scaling);
HWY_EXPORT(scaling_sums);
HWY_EXPORT(scaling_backward);

void norm_silu_forward(const NormRows& shape, const float* x, float* y) {
  HWY_DYNAMIC_DISPATCH(silu_forward)(shape, x, y);
}

void norm_silu_backward(const NormRows& shape, const float* x, const float* dy, float* dx,
                        float* d_gain, float* d_bias) {
  HWY_DYNAMIC_DISPATCH(silu_backward)(shape, x, dy, dx, d_gain, d_bias);
}

void sum_deviations(size_t rows, size_t width, size_t stride, const float* x, const float* origin,
                    float* sums, float* squares) {
  HWY_DYNAMIC_DISPATCH(deviations)(rows, width, stride, x, origin, sums, squares);
}

void scale_forward(const ScaledRows& shape, const float* x, float* y) {
  HWY_DYNAMIC_DISPATCH(scaling)(shape, x, y);
}

void sum_scale_gradients(const ScaledRows& shape, const float* x, const float* dy, float* weighted,
                         float* plain) {
  HWY_DYNAMIC_DISPATCH(scaling_sums)(shape, x, dy, weighted, plain);
}

void scale_backward(const ScaledRows& shape, const float* x, const float* dy, const float* slope,
                    const float* offset, float* dx) {
  HWY_DYNAMIC_DISPATCH(scaling_backward)(shape, x, dy, slope, offset, dx);
}

}  // namespace tandem::algos
#endif
