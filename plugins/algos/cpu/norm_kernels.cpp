#include "cpu/norm_kernels.hpp"

#include <cmath>
#include <numbers>

#include "cpu/dense_kernel.hpp"

// Highway compiles this file once for each instruction set, by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/norm_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tandem::algos::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Calls `body(tag, column)` over a row: on whole vectors, then on single lanes.
template <class Body>
HWY_INLINE void for_columns(size_t width, Body body) {
  const hn::ScalableTag<float> whole;
  size_t column = 0;
  for (; column + hn::Lanes(whole) <= width; column += hn::Lanes(whole)) body(whole, column);
  for (; column < width; ++column) body(hn::CappedTag<float, 1>(), column);
}

// The mean over a row of `term(tag, column)`.
template <class Term>
HWY_INLINE float row_mean(size_t width, Term term) {
  const hn::ScalableTag<float> whole;
  auto sums = hn::Zero(whole);
  size_t column = 0;
  for (; column + hn::Lanes(whole) <= width; column += hn::Lanes(whole)) {
    sums = hn::Add(sums, term(whole, column));
  }
  float sum = hn::GetLane(hn::SumOfLanes(whole, sums));
  for (; column < width; ++column) sum += hn::GetLane(term(hn::CappedTag<float, 1>(), column));
  return sum / static_cast<float>(width);
}

// sigmoid(x) = 1 / (1 + 2^t) with t = -x log2(e). 2^t is 2^round(t) times a degree-6 Taylor series
// in the remainder. Clamping t avoids a general exponential's special cases.
template <class Tag, class Floats>
HWY_INLINE Floats sigmoid(Tag tag, Floats x) {
  const hn::RebindToSigned<Tag> integers;
  const Floats t = hn::Clamp(hn::Mul(x, hn::Set(tag, -std::numbers::log2e_v<float>)),
                             hn::Set(tag, -60), hn::Set(tag, 60));
  const auto whole = hn::NearestInt(t);
  const Floats rest =
      hn::Mul(hn::Sub(t, hn::ConvertTo(tag, whole)), hn::Set(tag, std::numbers::ln2_v<float>));
  const auto pair = [&](float constant, float slope) HWY_ATTR {
    return hn::MulAdd(rest, hn::Set(tag, slope), hn::Set(tag, constant));
  };
  const Floats square = hn::Mul(rest, rest);
  const Floats high = hn::MulAdd(square, hn::Set(tag, 1.0F / 720), pair(1.0F / 24, 1.0F / 120));
  const Floats series =
      hn::MulAdd(square, hn::MulAdd(square, high, pair(0.5F, 1.0F / 6)), pair(1, 1));
  const Floats power = hn::BitCast(tag, hn::ShiftLeft<23>(hn::Add(whole, hn::Set(integers, 127))));
  return hn::Div(hn::Set(tag, 1), hn::MulAdd(series, power, hn::Set(tag, 1)));
}

// One row, with the mean and inverse standard deviation that standardise it.
struct StandardRow {
  HWY_INLINE StandardRow(const float* values, size_t width) : x(values) {
    mean = row_mean(width, [&](auto tag, size_t i) HWY_ATTR { return hn::LoadU(tag, x + i); });
    const float variance = row_mean(
        width, [&](auto tag, size_t i) HWY_ATTR { return hn::Mul(at(tag, i), at(tag, i)); });
    scale = 1 / std::sqrt(variance + kNormEpsilon);
  }
  template <class Tag>
  HWY_INLINE hn::Vec<Tag> at(Tag tag, size_t i) const {
    return hn::Mul(hn::Sub(hn::LoadU(tag, x + i), hn::Set(tag, mean)), hn::Set(tag, scale));
  }

  const float* x;
  float mean = 0, scale = 1;
};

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
  for (size_t row = 0; row < shape.rows; ++row, x += width, y += width) {
    const StandardRow unit(x, width);
    for_columns(width, [=](auto tag, size_t i) HWY_ATTR {
      const auto z =
          hn::MulAdd(unit.at(tag, i), hn::LoadU(tag, gain + i), hn::LoadU(tag, bias + i));
      hn::StoreU(hn::Mul(z, sigmoid(tag, z)), tag, y + i);
    });
  }
}

void silu_backward(const NormRows& shape, const float* x, const float* dy, float* dx, float* d_gain,
                   float* d_bias) {
  const size_t width = shape.width;
  const float* gain = shape.gain;
  const float* bias = shape.bias;
  for (size_t row = 0; row < shape.rows; ++row, x += width, dy += width, dx += width) {
    const StandardRow unit(x, width);
    // First `dx` gets the gradient of the standardised row.
    const float mean = row_mean(width, [=](auto tag, size_t i) HWY_ATTR {
      const auto value = unit.at(tag, i);
      const auto z = hn::MulAdd(value, hn::LoadU(tag, gain + i), hn::LoadU(tag, bias + i));
      const auto gate = sigmoid(tag, z);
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
  }
}

void deviations(size_t rows, size_t width, const float* x, const float* origin, float* sums,
                float* squares) {
  for (size_t row = 0; row < rows; ++row, x += width) {
    for_columns(width, [=](auto tag, size_t i) HWY_ATTR {
      const auto deviation = hn::Sub(hn::LoadU(tag, x + i), hn::LoadU(tag, origin + i));
      add_to(tag, deviation, sums + i);
      add_to(tag, hn::Mul(deviation, deviation), squares + i);
    });
  }
}

void scaling(const ScaledRows& shape, const float* x, float* y) {
  for (size_t row = 0; row < shape.rows; ++row, x += shape.width, y += shape.width) {
    for_columns(shape.width, [=](auto tag, size_t i) HWY_ATTR {
      const auto z = scaled(tag, shape, x, i);
      hn::StoreU(shape.relu ? hn::IfThenZeroElse(hn::Lt(z, hn::Zero(tag)), z) : z, tag, y + i);
    });
  }
}

void scaling_sums(const ScaledRows& shape, const float* x, const float* dy, float* weighted,
                  float* plain) {
  for (size_t row = 0; row < shape.rows; ++row, x += shape.width, dy += shape.width) {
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
  for (size_t row = 0; row < shape.rows; ++row, x += width, dy += width, dx += width) {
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

void sum_deviations(size_t rows, size_t width, const float* x, const float* origin, float* sums,
                    float* squares) {
  HWY_DYNAMIC_DISPATCH(deviations)(rows, width, x, origin, sums, squares);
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
