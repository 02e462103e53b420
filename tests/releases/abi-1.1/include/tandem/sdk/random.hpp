// Random numbers that are a function of a key and counters, so no result depends on scheduling.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>

namespace tandem::sdk {

// SplitMix64's finaliser: a bijection that spreads every input bit over the output.
constexpr uint64_t scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

inline constexpr uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;

constexpr uint64_t derive_key(uint64_t key, uint64_t counter) {
  return scramble(scramble(key + kGoldenGamma) ^ counter);
}

constexpr uint64_t derive_key(uint64_t key, std::string_view purpose) {
  for (const char letter : purpose) key = derive_key(key, static_cast<unsigned char>(letter));
  return key;
}

class Random {
 public:
  explicit Random(uint64_t key, uint64_t env = 0, uint64_t step = 0)
      : state_(derive_key(derive_key(key, env), step)) {}

  uint64_t bits() { return scramble(state_ += kGoldenGamma); }
  // In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  // In [0, count).
  int64_t below(int64_t count) { return static_cast<int64_t>(bits() % count); }

  // The Box-Muller transform, which gives two samples at a time.
  float normal() {
    has_spare_ = !has_spare_;
    if (!has_spare_) return spare_;
    const float radius = std::sqrt(-2 * std::log(static_cast<float>(1 - uniform())));
    const auto angle = static_cast<float>(2 * std::numbers::pi * uniform());
    spare_ = radius * std::sin(angle);
    return radius * std::cos(angle);
  }

 private:
  uint64_t state_;
  float spare_ = 0;
  bool has_spare_ = false;
};

}  // namespace tandem::sdk
