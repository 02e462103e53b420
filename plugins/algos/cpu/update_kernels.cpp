#include "cpu/update_kernels.hpp"

#include <cmath>

// Highway compiles this file once for each instruction set, by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/update_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::algos::HWY_NAMESPACE {

float dot(const float* a, const float* b, size_t size) {
  return row_sum(size, [=](auto tag, size_t i) HWY_ATTR {
    return hn::Mul(hn::LoadU(tag, a + i), hn::LoadU(tag, b + i));
  });
}

float softmax(float* x, size_t width, const float* weights) {
  const hn::ScalableTag<float> whole;
  auto maxima = hn::Set(whole, x[0]);
  size_t column = 0;
  for (; column + hn::Lanes(whole) <= width; column += hn::Lanes(whole))
    maxima = hn::Max(maxima, hn::LoadU(whole, x + column));
  float largest = hn::GetLane(hn::MaxOfLanes(whole, maxima));
  for (; column < width; ++column) largest = HWY_MAX(largest, x[column]);

  const float weighted = weights == nullptr ? 0 : dot(x, weights, width);
  const float sum = row_sum(width, [=](auto tag, size_t i) HWY_ATTR {
    const auto power = exp_of_negative(tag, hn::Sub(hn::LoadU(tag, x + i), hn::Set(tag, largest)));
    hn::StoreU(power, tag, x + i);
    return power;
  });
  for_columns(width, [x, scale = 1 / sum](auto tag, size_t i) HWY_ATTR {
    hn::StoreU(hn::Mul(hn::LoadU(tag, x + i), hn::Set(tag, scale)), tag, x + i);
  });
  return weights == nullptr ? 0 : weighted - largest - std::log(sum);
}

// With e = exp(-2 |u|): tanh |u| = (1 - e) / (1 + e), and ln(1 - tanh(u)^2) = 2 (ln(2 / (1 + e)) -
// |u|).
void squash_all(const SquashedArrays& arrays) {
  for_columns(arrays.size, [a = arrays](auto tag, size_t i) HWY_ATTR {
    const auto one = hn::Set(tag, 1);
    const auto two = hn::Set(tag, 2);
    const auto decay = [&](auto u) HWY_ATTR {
      return exp_of_negative(tag, hn::Mul(hn::Abs(u), hn::Neg(two)));
    };
    const auto tanh = [&](auto u) HWY_ATTR {
      return hn::CopySign(hn::Div(hn::Sub(one, decay(u)), hn::Add(one, decay(u))), u);
    };
    const auto spread = tanh(hn::LoadU(tag, a.spread + i));
    const auto log_sigma = hn::MulAdd(spread, hn::Set(tag, a.half_range), hn::Set(tag, a.centre));
    const auto noise = hn::LoadU(tag, a.noise + i);
    const auto offset = hn::Mul(power_of_two(tag, hn::Mul(log_sigma, hn::Set(tag, kLog2E))), noise);
    const auto u = hn::Add(hn::LoadU(tag, a.mean + i), offset);
    const auto half_log_slope =
        hn::Sub(hn::Log(tag, hn::Div(two, hn::Add(one, decay(u)))), hn::Abs(u));
    hn::StoreU(tanh(u), tag, a.mean + i);
    hn::StoreU(spread, tag, a.spread + i);
    hn::StoreU(offset, tag, a.offset + i);
    hn::StoreU(hn::MulAdd(noise, hn::Div(noise, two), hn::MulAdd(two, half_log_slope, log_sigma)),
               tag, a.cost + i);
  });
}

void adam(const AdamFactors& factors, size_t size, const float* gradient, float* first_moment,
          float* second_moment, float* parameters) {
  for_columns(size, [=, f = factors](auto tag, size_t i) HWY_ATTR {
    const auto average = [&](float* moment, auto value, float beta) HWY_ATTR {
      const auto old = hn::LoadU(tag, moment + i);
      const auto next = hn::MulAdd(hn::Set(tag, 1 - beta), hn::Sub(value, old), old);
      hn::StoreU(next, tag, moment + i);
      return next;
    };
    const auto g = hn::Mul(hn::LoadU(tag, gradient + i), hn::Set(tag, f.gradient_scale));
    const auto m = average(first_moment, g, f.beta1);
    const auto v = average(second_moment, hn::Mul(g, g), f.beta2);
    const auto root =
        hn::MulAdd(hn::Sqrt(v), hn::Set(tag, f.root_correction), hn::Set(tag, f.epsilon));
    const auto kept = hn::Mul(hn::LoadU(tag, parameters + i), hn::Set(tag, f.decay));
    hn::StoreU(hn::NegMulAdd(hn::Set(tag, f.step), hn::Div(m, root), kept), tag, parameters + i);
  });
}

}  // namespace tandem::algos::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::algos {

HWY_EXPORT(dot);
HWY_EXPORT(softmax);
HWY_EXPORT(squash_all);
HWY_EXPORT(adam);

float dot_product(const float* a, const float* b, size_t size) {
  return HWY_DYNAMIC_DISPATCH(dot)(a, b, size);
}

float softmax_row(float* x, size_t width, const float* weights) {
  return HWY_DYNAMIC_DISPATCH(softmax)(x, width, weights);
}

void squash(const SquashedArrays& arrays) { HWY_DYNAMIC_DISPATCH(squash_all)(arrays); }

void adam_step(const AdamFactors& factors, size_t size, const float* gradient, float* first_moment,
               float* second_moment, float* parameters) {
  HWY_DYNAMIC_DISPATCH(adam)(factors, size, gradient, first_moment, second_moment, parameters);
}

}  // namespace tandem::algos
#endif
