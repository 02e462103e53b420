// A TandemMirror that owns its arrays.
#pragma once

#include <numeric>
#include <vector>

#include "tandem/abi/plugin.h"

namespace tandem::sdk {

// Empty where it is not known.
struct Mirror {
  std::vector<int32_t> source{};
  std::vector<float> sign{};

  // The identity permutation, with the given signs.
  static Mirror in_place(std::vector<float> signs) {
    Mirror mirror{std::vector<int32_t>(signs.size()), std::move(signs)};
    std::iota(mirror.source.begin(), mirror.source.end(), 0);
    return mirror;
  }
  // The mirror of `width` values from `first` on. Empty if any has its source outside that range.
  static Mirror part_of(TandemMirror whole, int first, int width) {
    Mirror part;
    for (int i = first; whole.source != nullptr && i < first + width; ++i) {
      if (whole.source[i] < first || whole.source[i] >= first + width) return {};
      part.source.push_back(whole.source[i] - first);
      part.sign.push_back(whole.sign[i]);
    }
    return part;
  }

  bool empty() const { return source.empty(); }
  TandemMirror view() const {
    return empty() ? TandemMirror{} : TandemMirror{source.data(), sign.data()};
  }
};

}  // namespace tandem::sdk
