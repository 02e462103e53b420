// A matrix with a row for each environment.
#pragma once

#include <vector>

#include "tandem/sdk/tensor.hpp"

namespace tandem {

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

 private:
  int rows_, width_;
  std::vector<Element> values_;
};

}  // namespace tandem
