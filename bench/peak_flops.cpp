// Prints this core's peak FLOP rates as JSON, from independent multiply-adds in registers.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

#ifdef __AVX512BF16__
#include <immintrin.h>
#endif

namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));

// The best of several rounds. `step` does `flops` operations in each lane.
template <class Step>
double peak_rate(int flops, Step step) {
  constexpr int kChains = 12;  // enough to hide the instruction's latency
  constexpr int kSteps = 10'000'000;
  constexpr int kRounds = 20;
  static volatile float opaque = 1;
  double best = 0;
  for (int round = 0; round < kRounds; ++round) {
    const Vector factor = Vector{} + opaque;
    std::array<Vector, kChains> sums;
    for (Vector& sum : sums) sum = Vector{} + opaque;
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kSteps; ++i) {
      for (Vector& sum : sums) sum = step(sum, factor);
    }
    for (const Vector& sum : sums) opaque = std::min(1.0F, sum[0] + sum[kLanes - 1]);
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, 1.0 * flops * kLanes * kChains * kSteps / seconds.count());
  }
  return best;
}

}  // namespace

int main() {
  std::printf(R"({"float32": %g)",
              peak_rate(2, [](Vector sum, Vector factor) { return sum * factor + factor; }));
#ifdef __AVX512BF16__
  std::printf(R"(, "mixed": %g)", peak_rate(4, [](Vector sum, Vector factor) {
                return _mm512_dpbf16_ps(sum, (__m512bh)factor, (__m512bh)factor);
              }));
#endif
  std::puts("}");
}
