// The height of the ground: the geom that the task's "ground" names; or else the world's planes and
// height fields; or else the fixed geom under the robot; or else 0.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "compiled.hpp"

namespace tandem::tasks {

// The top of one fixed geom.
class Surface {
 public:
  Surface(const mjModel& m, const mjData& d, ptrdiff_t geom);

  int geom() const { return geom_; }
  // Whether the point lies over it, and at least `margin` from a height field's edges.
  bool covers(double x, double y, double margin = 0) const;
  // Beyond a height field, the height at its edge; beyond another geom, that over its centre.
  double height(double x, double y) const;
  // Minus infinity if a vertical ray misses it.
  double cast_ray(double x, double y) const;

 private:
  enum class Kind { kPlane, kLevelField, kOther };
  std::array<double, 2> local(double x, double y) const;
  double field_height(double x, double y) const;

  const mjModel* m_;
  const mjData* d_;
  int geom_;
  Kind kind_ = Kind::kOther;
  const double *centre_, *axes_, *size_ = nullptr;
  const float* heights_ = nullptr;
  int rows_ = 0, columns_ = 0;
};

class Ground {
 public:
  explicit Ground(const Setup& setup);

  // Null if MuJoCo cannot load the model.
  const mjModel* model() const { return model_.get(); }
  const std::vector<Surface>& surfaces() const { return surfaces_; }

  // Of the highest surface there.
  double height(double x, double y) const;
  double clearance(const double* point) const { return point[2] - height(point[0], point[1]); }
  // Whether the point is within every surface that has edges.
  bool is_within(const double* point, double margin) const {
    return std::all_of(surfaces_.begin(), surfaces_.end(), [&](const Surface& surface) {
      return surface.covers(point[0], point[1], margin);
    });
  }

 private:
  void find_surfaces(const Setup& setup);

  std::shared_ptr<const mjModel> model_;
  std::shared_ptr<const mjData> poses_;
  std::vector<Surface> surfaces_;
};

}  // namespace tandem::tasks
