// The tops of the boxes of the scene "blocks", which its numerics state.
#pragma once

#include <array>
#include <vector>

#include "tandem/abi/physics.h"

namespace tandem::tasks {

class BlockTops {
 public:
  explicit BlockTops(const TandemModelInfo& model);

  bool empty() const { return cells_.empty(); }
  // Of the highest box over the point; minus infinity if there is none.
  double height(double x, double y) const;
  // Whether the point lies at least `margin` within the scene's outline.
  bool is_within(double x, double y, double margin) const;

 private:
  struct Top {
    double x, y, half_x, half_y, height;
  };
  // The cell along one axis. A diverged position may be NaN.
  size_t cell(double position, int axis) const;

  static constexpr size_t kCells = 128;  // along each axis
  std::array<double, 2> half_size_{};    // the scene is centred on the origin
  std::vector<std::vector<Top>> cells_;  // the tops that reach into each
};

}  // namespace tandem::tasks
