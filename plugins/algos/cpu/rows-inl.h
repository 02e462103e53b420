// Loops over a row and an exponential, for kernels that Highway compiles for each instruction set.
#if defined(TANDEM_ALGOS_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_ALGOS_ROWS_INL_H
#undef TANDEM_ALGOS_ROWS_INL_H
#else
#define TANDEM_ALGOS_ROWS_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tandem::algos::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr float kLog2E = 1.44269504F;

// Calls `body(tag, column)` over a row: on whole vectors, then on single lanes.
template <class Body>
HWY_INLINE void for_columns(size_t width, Body body) {
  const hn::ScalableTag<float> whole;
  size_t column = 0;
  for (; column + hn::Lanes(whole) <= width; column += hn::Lanes(whole)) body(whole, column);
  for (; column < width; ++column) body(hn::CappedTag<float, 1>(), column);
}

// The sum over a row of `term(tag, column)`.
template <class Term>
HWY_INLINE float row_sum(size_t width, Term term) {
  const hn::ScalableTag<float> whole;
  auto sums = hn::Zero(whole);
  size_t column = 0;
  for (; column + hn::Lanes(whole) <= width; column += hn::Lanes(whole)) {
    sums = hn::Add(sums, term(whole, column));
  }
  float sum = hn::GetLane(hn::SumOfLanes(whole, sums));
  for (; column < width; ++column) sum += hn::GetLane(term(hn::CappedTag<float, 1>(), column));
  return sum;
}

template <class Term>
HWY_INLINE float row_mean(size_t width, Term term) {
  return row_sum(width, term) / static_cast<float>(width);
}

// 2^t for t within [-125, 125]. With t = n + f, it is 2^n p(f), where p is a minimax polynomial on
// [-1/2, 1/2]. The relative error is below 3e-7.
template <class Tag, class Floats>
HWY_INLINE Floats power_of_two(Tag tag, Floats t) {
  const hn::RebindToUnsigned<Tag> words;
  const Floats rounder = hn::Set(tag, 12582912.0F);  // 1.5 2^23: adding it leaves n in the low bits
  const Floats shifted = hn::Add(t, rounder);
  const Floats f = hn::Sub(t, hn::Sub(shifted, rounder));
  const Floats square = hn::Mul(f, f);
  const Floats low = hn::MulAdd(f, hn::Set(tag, 6.93146978e-1F), hn::Set(tag, 1));
  const Floats middle = hn::MulAdd(f, hn::Set(tag, 5.55073374e-2F), hn::Set(tag, 2.40222421e-1F));
  const Floats high = hn::MulAdd(f, hn::Set(tag, 1.32647272e-3F), hn::Set(tag, 9.67151262e-3F));
  const Floats p = hn::MulAdd(square, hn::MulAdd(square, high, middle), low);
  return hn::BitCast(
      tag, hn::Add(hn::BitCast(words, p), hn::ShiftLeft<23>(hn::BitCast(words, shifted))));
}

// exp(x) for x at most 0. It stays above 2^-60, which keeps products from being subnormal.
template <class Tag, class Floats>
HWY_INLINE Floats exp_of_negative(Tag tag, Floats x) {
  return power_of_two(tag, hn::Max(hn::Mul(x, hn::Set(tag, kLog2E)), hn::Set(tag, -60)));
}

}  // namespace tandem::algos::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
