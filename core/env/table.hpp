// A matrix with a row for each environment.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "tandem/abi/plugin.h"
#include "tandem/sdk/tensor.hpp"

namespace tandem {

inline int end_of(TandemRange range) { return range.first + range.count; }

// Whether every |value| <= limit; false for NaN. With no early exit, the loop vectorises.
template <class Real>
bool within(const Real* values, int count, double limit) {
  const auto bound = static_cast<Real>(limit);
  int outside = 0;
  for (int i = 0; i < count; ++i) outside |= std::abs(values[i]) <= bound ? 0 : 1;
  return outside == 0;
}

template <class Element>
class Table {
 public:
  Table(int rows, int width)
      : rows_(rows), width_(width), values_(static_cast<size_t>(rows) * width) {}

  int width() const { return width_; }
  Element* operator[](int row) { return values_.data() + static_cast<size_t>(row) * width_; }
  const Element* operator[](int row) const {
    return values_.data() + static_cast<size_t>(row) * width_;
  }
  sdk::TensorView view() const { return {values_.data(), {rows_, width_}}; }

  void clear(int row) { std::fill_n((*this)[row], width_, Element{}); }
  // Copies the range's rows to `to`, offset by `first_row`. Does nothing if `to` is null.
  void copy_rows(TandemRange range, Element* to, size_t first_row = 0) const {
    if (to == nullptr) return;
    std::copy((*this)[range.first], (*this)[end_of(range)],
              to + (first_row + range.first) * width_);
  }

 private:
  int rows_, width_;
  std::vector<Element> values_;
};

}  // namespace tandem
