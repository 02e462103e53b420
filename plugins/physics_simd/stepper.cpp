#include "stepper.hpp"

// Each target adds build time, and vectors of unknown width (SVE, RVV) cannot be struct members.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stepper.cpp"
#include <hwy/foreach_target.h>

#include "simulation-inl.hpp"

namespace tandem::simd::HWY_NAMESPACE {

static_assert(kLanes <= kMaxLanes);

std::unique_ptr<Stepper> make(const Mechanism& mechanism, const TandemPhysicsArrays& arrays) {
  return std::make_unique<Simulation>(mechanism, arrays);
}

Kernel kernel() { return {kLanes, make}; }

}  // namespace tandem::simd::HWY_NAMESPACE

#if HWY_ONCE
namespace tandem::simd {

Kernel choose_kernel(int max_lanes) {
  // Highway's own dispatch chooses once for the process, and only the widest.
  const std::array<std::pair<int64_t, Kernel (*)()>, 4> choices{
      {{HWY_AVX3, HWY_CHOOSE_AVX3(kernel)},
       {HWY_AVX2, HWY_CHOOSE_AVX2(kernel)},
       {HWY_NEON, HWY_CHOOSE_NEON(kernel)},
       {HWY_STATIC_TARGET, &HWY_STATIC_DISPATCH(kernel)}}};
  for (const auto& [target, get_kernel] : choices) {
    if (get_kernel != nullptr && (hwy::SupportedTargets() & target) != 0 &&
        get_kernel().lanes <= max_lanes) {
      return get_kernel();
    }
  }
  return {};
}

}  // namespace tandem::simd
#endif
