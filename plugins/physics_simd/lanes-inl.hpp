// SIMD floats and masks, with one environment in each lane.
//
// Highway includes every -inl file once for each instruction set, hence their toggling guards.
//
// A lane's result must not depend on the other lanes. Work that no lane needs may be skipped only
// if doing it adds exactly zero to the lanes that do not need it.
#if defined(TANDEM_SIMD_LANES_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_LANES_
#undef TANDEM_SIMD_LANES_
#else
#define TANDEM_SIMD_LANES_
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>
#include <array>
#include <bit>

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Short loops must be unrolled for their arrays to stay in registers.
#define TANDEM_UNROLL _Pragma("GCC unroll 6")

using Tag = hn::ScalableTag<float>;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Tag()));

// `Real{}` must be zero, and `Mask{}` clear. Highway's types for NEON have constructors that leave
// them undefined, even then.
struct alignas(kLanes * sizeof(float)) Real {
#if HWY_ARCH_ARM
  Real() : raw(hn::Zero(Tag())) {}
#else
  Real() = default;
#endif
  HWY_INLINE Real(float value) : raw(hn::Set(Tag(), value)) {}
  HWY_INLINE Real(hn::Vec<Tag> values) : raw(values) {}

  hn::Vec<Tag> raw;
};

struct Mask {
#if HWY_ARCH_ARM
  Mask() : raw(hn::FirstN(Tag(), 0)) {}
  HWY_INLINE Mask(hn::Mask<Tag> bits) : raw(bits) {}
#endif
  hn::Mask<Tag> raw;
};

HWY_INLINE Real operator+(Real a, Real b) { return hn::Add(a.raw, b.raw); }
HWY_INLINE Real operator-(Real a, Real b) { return hn::Sub(a.raw, b.raw); }
HWY_INLINE Real operator*(Real a, Real b) { return hn::Mul(a.raw, b.raw); }
HWY_INLINE Real operator/(Real a, Real b) { return hn::Div(a.raw, b.raw); }
HWY_INLINE Real operator-(Real a) { return hn::Neg(a.raw); }
HWY_INLINE void operator+=(Real& a, Real b) { a = a + b; }
HWY_INLINE void operator-=(Real& a, Real b) { a = a - b; }

// a - b * c, rounded alike wherever it is inlined.
HWY_INLINE Real subtract_product(Real a, Real b, Real c) {
  return hn::NegMulAdd(b.raw, c.raw, a.raw);
}

HWY_INLINE Mask operator<(Real a, Real b) { return {hn::Lt(a.raw, b.raw)}; }
HWY_INLINE Mask operator<=(Real a, Real b) { return {hn::Le(a.raw, b.raw)}; }
HWY_INLINE Mask operator>(Real a, Real b) { return b < a; }
HWY_INLINE Mask operator>=(Real a, Real b) { return b <= a; }
HWY_INLINE Mask equal(Real a, Real b) { return {hn::Eq(a.raw, b.raw)}; }
HWY_INLINE Mask operator&(Mask a, Mask b) { return {hn::And(a.raw, b.raw)}; }
HWY_INLINE Mask operator|(Mask a, Mask b) { return {hn::Or(a.raw, b.raw)}; }
HWY_INLINE Mask operator!(Mask a) { return {hn::Not(a.raw)}; }
HWY_INLINE void operator&=(Mask& a, Mask b) { a = a & b; }
HWY_INLINE void operator|=(Mask& a, Mask b) { a = a | b; }
HWY_INLINE bool any(Mask a) { return !hn::AllFalse(Tag(), a.raw); }

HWY_INLINE Real select(Mask m, Real if_true, Real if_false) {
  return hn::IfThenElse(m.raw, if_true.raw, if_false.raw);
}
HWY_INLINE Real zero_unless(Mask m, Real value) { return hn::IfThenElseZero(m.raw, value.raw); }
HWY_INLINE Real min(Real a, Real b) { return hn::Min(a.raw, b.raw); }
HWY_INLINE Real max(Real a, Real b) { return hn::Max(a.raw, b.raw); }
HWY_INLINE Real clamp(Real a, Real low, Real high) { return min(max(a, low), high); }
HWY_INLINE Real abs(Real a) { return hn::Abs(a.raw); }
HWY_INLINE Real with_sign_of(Real size, Real sign) { return select(sign < 0, -size, size); }
HWY_INLINE Real floor(Real a) { return hn::Floor(a.raw); }
HWY_INLINE Real sqrt(Real a) { return hn::Sqrt(a.raw); }
HWY_INLINE Real sin(Real a) { return hn::Sin(Tag(), a.raw); }
HWY_INLINE Real cos(Real a) { return hn::Cos(Tag(), a.raw); }
HWY_INLINE Real atan(Real a) { return hn::Atan(Tag(), a.raw); }

// Lower bound for divisors. Its square does not underflow.
inline constexpr float kTiny = 1e-15F;

HWY_INLINE Real pow(Real base, float exponent) {
  if (exponent == 2) return base * base;
  return hn::Exp(Tag(), (exponent * Real(hn::Log(Tag(), max(base, kTiny).raw))).raw);
}

HWY_INLINE Real load(const float* lanes) { return hn::LoadU(Tag(), lanes); }
HWY_INLINE void store(Real a, float* lanes) { hn::StoreU(a.raw, Tag(), lanes); }
// `index` holds integer values.
HWY_INLINE Real gather(const float* table, Real index) {
  return hn::GatherIndex(Tag(), table, hn::ConvertTo(hn::RebindToSigned<Tag>(), index.raw));
}

HWY_INLINE std::array<float, kLanes> unpack(Real a) {
  std::array<float, kLanes> lanes;
  store(a, lanes.data());
  return lanes;
}

// Lane i is bit i.
HWY_INLINE Mask from_bits(uint32_t bits) {
  const std::array<uint8_t, 8> bytes{static_cast<uint8_t>(bits), static_cast<uint8_t>(bits >> 8)};
  return {hn::LoadMaskBits(Tag(), bytes.data())};
}

HWY_INLINE Mask all_lanes() { return {hn::FirstN(Tag(), kLanes)}; }

HWY_INLINE uint32_t to_bits(Mask m) {
  std::array<uint8_t, 8> bytes{};
  hn::StoreMaskBits(Tag(), m.raw, bytes.data());
  return bytes[0] | bytes[1] << 8;
}

// Calls `visit` with the index of each lane that is set.
template <class Visit>
HWY_INLINE void for_each_lane(Mask m, Visit visit) {
  for (uint32_t remaining = to_bits(m); remaining != 0; remaining &= remaining - 1) {
    visit(std::countr_zero(remaining));
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
