#include "ground.hpp"

namespace tandem::tasks {
namespace {

constexpr double kNoHeight = -std::numeric_limits<double>::infinity();
// The least z of a plane's normal. A steeper plane is a wall.
constexpr double kLeastUp = 0.5;

// The index, and the share of the way through it. A diverged position may be NaN.
std::pair<ptrdiff_t, double> field_cell(double offset, double half_size, int points) {
  const double share = (offset / half_size + 1) / 2;
  const double place = (share > 0 ? std::min(share, 1.0) : 0) * (points - 1);
  const int index = std::min(static_cast<int>(place), points - 2);
  return {index, place - index};
}

}  // namespace

Surface::Surface(const mjModel& m, const mjData& d, ptrdiff_t geom)
    : m_(&m),
      d_(&d),
      geom_(static_cast<int>(geom)),
      centre_(d.geom_xpos + 3 * geom),
      axes_(d.geom_xmat + 9 * geom) {
  if (m.geom_type[geom] == mjGEOM_PLANE) kind_ = Kind::kPlane;
  if (m.geom_type[geom] != mjGEOM_HFIELD || axes_[8] < 1 - 1e-12) return;
  kind_ = Kind::kLevelField;
  const ptrdiff_t field = m.geom_dataid[geom];
  size_ = m.hfield_size + 4 * field;
  heights_ = m.hfield_data + m.hfield_adr[field];
  rows_ = m.hfield_nrow[field];
  columns_ = m.hfield_ncol[field];
}

std::array<double, 2> Surface::local(double x, double y) const {
  x -= centre_[0];
  y -= centre_[1];
  return {axes_[0] * x + axes_[3] * y, axes_[1] * x + axes_[4] * y};
}

bool Surface::covers(double x, double y, double margin) const {
  if (kind_ == Kind::kPlane) return true;
  if (kind_ == Kind::kOther) return cast_ray(x, y) > kNoHeight;
  const auto [along, across] = local(x, y);
  return std::abs(along) < size_[0] - margin && std::abs(across) < size_[1] - margin;
}

double Surface::field_height(double x, double y) const {
  const auto [column, across] = field_cell(x, size_[0], columns_);
  const auto [row, up] = field_cell(y, size_[1], rows_);
  const float* corner = heights_ + row * columns_ + column;
  // A cell is two triangles, on either side of its rising diagonal.
  const float side = across > up ? corner[1] : corner[columns_];
  const double share = corner[0] + std::max(across, up) * (side - corner[0]) +
                       std::min(across, up) * (corner[columns_ + 1] - side);
  return centre_[2] + size_[2] * share;
}

double Surface::cast_ray(double x, double y) const {
  if (!std::isfinite(x + y)) return kNoHeight;
  const std::array start{x, y, centre_[2] + m_->geom_rbound[geom_] + 1};
  const std::array down{0.0, 0.0, -1.0};
  const int type = m_->geom_type[geom_];
  const double distance = type == mjGEOM_HFIELD
                              ? mj_rayHfield(m_, d_, geom_, start.data(), down.data(), nullptr)
                          : type == mjGEOM_MESH || type == mjGEOM_SDF
                              ? mj_rayMesh(m_, d_, geom_, start.data(), down.data(), nullptr)
                              : mju_rayGeom(centre_, axes_, m_->geom_size + ptrdiff_t{3} * geom_,
                                            start.data(), down.data(), type, nullptr);
  return distance >= 0 ? start[2] - distance : kNoHeight;
}

double Surface::height(double x, double y) const {
  if (kind_ == Kind::kPlane) {
    return centre_[2] - (axes_[2] * (x - centre_[0]) + axes_[5] * (y - centre_[1])) / axes_[8];
  }
  if (kind_ == Kind::kLevelField) {
    const auto [along, across] = local(x, y);
    return field_height(along, across);
  }
  const double hit = cast_ray(x, y);
  return hit > kNoHeight ? hit : std::max(cast_ray(centre_[0], centre_[1]), centre_[2]);
}

Ground::Ground(const Setup& setup) : model_(compiled_model_if_any(setup)) {
  if (!model_) {
    setup.warn("", "takes the ground to be at z = 0, because MuJoCo cannot load the model");
    return;
  }
  poses_ = home_pose(setup, *model_);
  if (setup.ground().empty()) {
    find_surfaces(setup);
    return;
  }
  const ptrdiff_t geom = mj_name2id(model(), mjOBJ_GEOM, setup.ground().c_str());
  const bool is_wall =
      model_->geom_type[geom] == mjGEOM_PLANE && poses_->geom_xmat[9 * geom + 8] < kLeastUp;
  if (!is_static_geom(*model_, geom) || is_wall) {
    setup.reject("", "task.ground names \"" + setup.ground() +
                         "\", which moves or is a wall; name a fixed geom under the robot");
  }
  surfaces_.emplace_back(*model_, *poses_, geom);
}

void Ground::find_surfaces(const Setup& setup) {
  const mjModel& m = *model_;
  const ptrdiff_t root = compiled_root(setup, m);
  std::vector<Surface> others;
  for (ptrdiff_t geom = 0; geom < m.ngeom; ++geom) {
    if (!is_static_geom(m, geom) || !can_collide(m, geom)) continue;
    if (m.body_rootid[m.geom_bodyid[geom]] == root) continue;
    const int type = m.geom_type[geom];
    if (type == mjGEOM_PLANE && poses_->geom_xmat[9 * geom + 8] < kLeastUp) continue;
    (type == mjGEOM_PLANE || type == mjGEOM_HFIELD ? surfaces_ : others)
        .emplace_back(m, *poses_, geom);
  }
  // What the robot starts on counts too.
  const double* base = poses_->xpos + 3 * root;
  double highest = surfaces_.empty() ? kNoHeight : height(base[0], base[1]);
  auto under = others.end();
  for (auto other = others.begin(); other != others.end(); ++other) {
    const double top = other->cast_ray(base[0], base[1]);
    if (top <= highest || top > base[2]) continue;
    highest = top;
    under = other;
  }
  if (under != others.end()) {
    surfaces_.push_back(*under);
    others.erase(under);
  }
  if (others.empty()) return;
  mujoco::warn(std::string(setup.model_path()) +
               ": heights over the ground leave out the fixed geom " +
               object_name(m, mjOBJ_GEOM, others.front().geom()) +
               (others.size() > 1 ? " and " + std::to_string(others.size() - 1) + " more" : "") +
               "; name the one to measure from in task.ground");
}

double Ground::height(double x, double y) const {
  if (surfaces_.empty()) return 0;
  double highest = kNoHeight;
  for (size_t i = 0; surfaces_.size() > 1 && i < surfaces_.size(); ++i) {
    if (surfaces_[i].covers(x, y)) highest = std::max(highest, surfaces_[i].height(x, y));
  }
  return highest > kNoHeight ? highest : surfaces_.front().height(x, y);
}

}  // namespace tandem::tasks
