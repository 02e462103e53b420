// The height of the ground: that of the height field called "terrain", or else 0.
#pragma once

#include <algorithm>

#include "compiled.hpp"

namespace tandem::tasks {

class Ground {
 public:
  explicit Ground(const Setup& setup) {
    const TandemNames geoms = setup.model().geoms;
    if (std::count(geoms.names, geoms.names + geoms.count, std::string_view("terrain")) == 0)
      return;
    const std::shared_ptr<const mjModel> m = compiled_model(setup);
    const ptrdiff_t geom = mj_name2id(m.get(), mjOBJ_GEOM, "terrain");
    if (m->geom_type[geom] != mjGEOM_HFIELD) return;
    if (m->geom_bodyid[geom] != 0 || m->geom_quat[4 * geom] != 1) {
      setup.reject("", "the geom \"terrain\" must be in <worldbody>, and not turned");
    }
    const ptrdiff_t field = m->geom_dataid[geom];
    model_ = m;
    centre_ = m->geom_pos + 3 * geom;
    size_ = m->hfield_size + 4 * field;
    heights_ = m->hfield_data + m->hfield_adr[field];
    rows_ = m->hfield_nrow[field];
    columns_ = m->hfield_ncol[field];
  }

  // Null if the ground is flat.
  const mjModel* model() const { return model_.get(); }

  // Beyond the field, the height at its edge.
  double height(double x, double y) const {
    if (!model_) return 0;
    const auto [column, across] = cell(x - centre_[0], size_[0], columns_);
    const auto [row, up] = cell(y - centre_[1], size_[1], rows_);
    const float* corner = heights_ + row * columns_ + column;
    // A cell is two triangles, on either side of its rising diagonal.
    const float side = across > up ? corner[1] : corner[columns_];
    const double share = corner[0] + std::max(across, up) * (side - corner[0]) +
                         std::min(across, up) * (corner[columns_ + 1] - side);
    return centre_[2] + size_[2] * share;
  }

  double clearance(const double* point) const { return point[2] - height(point[0], point[1]); }

  bool is_within(const double* point, double margin) const {
    return !model_ || (std::abs(point[0] - centre_[0]) < size_[0] - margin &&
                       std::abs(point[1] - centre_[1]) < size_[1] - margin);
  }

 private:
  // The index, and the share of the way through it. A diverged position may be NaN.
  static std::pair<ptrdiff_t, double> cell(double offset, double half_size, int points) {
    const double share = (offset / half_size + 1) / 2;
    const double place = (share > 0 ? std::min(share, 1.0) : 0) * (points - 1);
    const int index = std::min(static_cast<int>(place), points - 2);
    return {index, place - index};
  }

  std::shared_ptr<const mjModel> model_;
  const double *centre_ = nullptr, *size_ = nullptr;
  const float* heights_ = nullptr;
  int rows_ = 0, columns_ = 0;
};

}  // namespace tandem::tasks
