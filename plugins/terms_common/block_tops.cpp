#include "block_tops.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace tandem::tasks {
namespace {

// The model's file has six digits, so boxes that meet may seem this far apart.
constexpr double kSeam = 2e-4;

}  // namespace

BlockTops::BlockTops(const TandemModelInfo& model) {
  std::vector<Top> tops;
  for (int i = 0; i < model.numerics.count; ++i) {
    if (!std::string_view(model.numerics.names[i]).starts_with("terrain_blocks_")) continue;
    const TandemValue& numeric = model.numeric_values[i];
    for (size_t first = 0; first + 5 <= numeric.count; first += 5) {
      const double* top = numeric.numbers + first;
      tops.push_back({top[0], top[1], top[2] + kSeam, top[3] + kSeam, top[4]});
      half_size_[0] = std::max(half_size_[0], std::abs(top[0]) + top[2]);
      half_size_[1] = std::max(half_size_[1], std::abs(top[1]) + top[3]);
    }
  }
  if (!tops.empty()) cells_.resize(kCells * kCells);
  for (const Top& top : tops) {
    for (size_t i = cell(top.x - top.half_x, 0); i <= cell(top.x + top.half_x, 0); ++i) {
      for (size_t j = cell(top.y - top.half_y, 1); j <= cell(top.y + top.half_y, 1); ++j) {
        cells_[i * kCells + j].push_back(top);
      }
    }
  }
}

size_t BlockTops::cell(double position, int axis) const {
  const double place = (position / half_size_[axis] + 1) / 2 * kCells;
  return place > 0 ? static_cast<size_t>(std::min<double>(place, kCells - 1)) : 0;
}

double BlockTops::height(double x, double y) const {
  double highest = -HUGE_VAL;
  for (const Top& top : cells_[cell(x, 0) * kCells + cell(y, 1)]) {
    if (std::abs(x - top.x) <= top.half_x && std::abs(y - top.y) <= top.half_y) {
      highest = std::max(highest, top.height);
    }
  }
  return highest;
}

bool BlockTops::is_within(double x, double y, double margin) const {
  return std::abs(x) < half_size_[0] - margin && std::abs(y) < half_size_[1] - margin;
}

}  // namespace tandem::tasks
