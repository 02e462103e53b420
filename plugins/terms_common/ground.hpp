// The height of the ground. It is the geom that task.ground names; or else the world's planes and
// height fields, the boxes of the scene "blocks", and the fixed geom that the robot starts on; or
// else z = 0.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "block_tops.hpp"
#include "geometry.hpp"

namespace tandem::tasks {

// The top of one fixed geom.
class Surface {
 public:
  Surface(const TandemModelInfo& model, int geom);

  int geom() const { return geom_; }
  // False for planes and level height fields, whose heights have a closed form.
  bool needs_ray_casts() const { return kind_ == Kind::kOther; }
  // A plane that is steeper than 60 degrees.
  bool is_wall() const { return kind_ == Kind::kPlane && rotation_[8] < 0.5; }

  // Whether the point lies over it, and at least `margin` from a height field's edges.
  bool covers(double x, double y, double margin = 0) const;
  // Beyond a height field, the height at its edge; beyond another geom, that over its centre.
  double height(double x, double y) const;
  // The z at which a downward ray hits it. Minus infinity if it misses, or cannot be cast.
  double cast_ray(double x, double y) const;

 private:
  enum class Kind { kPlane, kLevelField, kOther };
  std::array<double, 2> to_local(double x, double y) const;
  double field_height(double x, double y) const;

  const TandemModelInfo* model_;
  int geom_;
  Kind kind_ = Kind::kOther;
  const double *centre_, *rotation_;
  TandemHeightField field_;
};

class Ground {
 public:
  explicit Ground(const Setup& setup);

  // Of the highest surface there.
  double height(double x, double y) const;
  double clearance(const double* point) const { return point[2] - height(point[0], point[1]); }
  // Whether the point is within every surface that has edges.
  bool is_within(const double* point, double margin) const {
    if (blocks_ && !blocks_->is_within(point[0], point[1], margin)) return false;
    return std::all_of(surfaces_.begin(), surfaces_.end(), [&](const Surface& surface) {
      return surface.covers(point[0], point[1], margin);
    });
  }

 private:
  void choose_surfaces(const Setup& setup, const Geometry& geometry,
                       const std::vector<Surface>& candidates);

  std::vector<Surface> surfaces_;
  std::shared_ptr<const BlockTops> blocks_;  // null if there are none
};

}  // namespace tandem::tasks
