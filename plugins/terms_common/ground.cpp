#include "ground.hpp"

#include <limits>

#include "host.hpp"

namespace tandem::tasks {
namespace {

constexpr double kNoHeight = -std::numeric_limits<double>::infinity();

// The cell's index, and the fraction of the way across it. A diverged position may be NaN.
std::pair<ptrdiff_t, double> field_cell(double offset, double half_size, int points) {
  const double fraction = (offset / half_size + 1) / 2;
  const double coordinate = (fraction > 0 ? std::min(fraction, 1.0) : 0) * (points - 1);
  const int index = std::min(static_cast<int>(coordinate), points - 2);
  return {index, coordinate - index};
}

// The geom that task.ground names, or else every fixed geom that the robot could stand on.
std::vector<Surface> candidate_surfaces(const Setup& setup, const Geometry& geometry) {
  const TandemModelInfo& model = geometry.info();
  if (!setup.ground().empty()) {
    const int geom = geometry.find(TANDEM_OBJECT_GEOM, setup.ground());
    if (geom < 0 || !geometry.is_static_geom(geom) || Surface(model, geom).is_wall()) {
      setup.reject("", "task.ground names \"" + setup.ground() +
                           "\", which moves or is a wall; name a fixed geom under the robot");
    }
    return {Surface(model, geom)};
  }
  const int root = geometry.robot_root();
  const bool has_blocks = index_of(model.geoms, "pit") >= 0;
  std::vector<Surface> candidates;
  for (int geom = 0; geom < model.geoms.count; ++geom) {
    if (!geometry.is_static_geom(geom) || !geometry.can_collide(geom)) continue;
    if (has_blocks && std::string_view(model.geoms.names[geom]).starts_with("block_")) continue;
    if (geometry.root_of(model.geom_body[geom]) == root) continue;
    if (const Surface surface(model, geom); !surface.is_wall()) candidates.push_back(surface);
  }
  return candidates;
}

// With no geometry, the ground is z = 0, unless the task or the scene is known to have another.
void assume_flat_ground(const Setup& setup) {
  const std::string reason = kNoGeometry;
  if (!setup.ground().empty() || index_of(setup.model().geoms, "terrain") >= 0 ||
      index_of(setup.model().geoms, "pit") >= 0) {
    setup.reject("", "cannot measure the ground: " + reason);
  }
  setup.warn("", "takes the ground to be at z = 0, because " + reason);
}

bool lacks_ray_casts(const Geometry& geometry, const std::vector<Surface>& surfaces) {
  return geometry.info().geom_top == nullptr &&
         std::any_of(surfaces.begin(), surfaces.end(), std::mem_fn(&Surface::needs_ray_casts));
}

}  // namespace

Surface::Surface(const TandemModelInfo& model, int geom)
    : model_(&model),
      geom_(geom),
      centre_(model.geom_pose + ptrdiff_t{12} * geom),
      rotation_(centre_ + 3),
      field_(model.geom_height_field[geom]) {
  if (model.geom_type[geom] == TANDEM_GEOM_PLANE) kind_ = Kind::kPlane;
  if (model.geom_type[geom] == TANDEM_GEOM_HEIGHT_FIELD && rotation_[8] >= 1 - 1e-12) {
    kind_ = Kind::kLevelField;
  }
}

std::array<double, 2> Surface::to_local(double x, double y) const {
  x -= centre_[0];
  y -= centre_[1];
  return {rotation_[0] * x + rotation_[3] * y, rotation_[1] * x + rotation_[4] * y};
}

bool Surface::covers(double x, double y, double margin) const {
  if (kind_ == Kind::kPlane) return true;
  if (kind_ == Kind::kOther) return cast_ray(x, y) > kNoHeight;
  const auto [local_x, local_y] = to_local(x, y);
  return std::abs(local_x) < field_.half_x - margin && std::abs(local_y) < field_.half_y - margin;
}

double Surface::field_height(double x, double y) const {
  const auto [column, u] = field_cell(x, field_.half_x, field_.columns);
  const auto [row, v] = field_cell(y, field_.half_y, field_.rows);
  const float* corner = field_.elevation + row * field_.columns + column;
  // Linear interpolation in one of the cell's two triangles, which meet along u = v.
  const float side = u > v ? corner[1] : corner[field_.columns];
  const double elevation = corner[0] + std::max(u, v) * (side - corner[0]) +
                           std::min(u, v) * (corner[field_.columns + 1] - side);
  return centre_[2] + field_.z_scale * elevation;
}

double Surface::cast_ray(double x, double y) const {
  if (model_->geom_top == nullptr || !std::isfinite(x + y)) return kNoHeight;
  return model_->geom_top(model_->context, geom_, x, y);
}

double Surface::height(double x, double y) const {
  if (kind_ == Kind::kPlane) {
    return centre_[2] -
           (rotation_[2] * (x - centre_[0]) + rotation_[5] * (y - centre_[1])) / rotation_[8];
  }
  if (kind_ == Kind::kLevelField) {
    const auto [local_x, local_y] = to_local(x, y);
    return field_height(local_x, local_y);
  }
  const double hit = cast_ray(x, y);
  return hit > kNoHeight ? hit : std::max(cast_ray(centre_[0], centre_[1]), centre_[2]);
}

Ground::Ground(const Setup& setup) {
  std::optional<Geometry> geometry = Geometry::of(setup);
  if (!geometry) {
    assume_flat_ground(setup);
    return;
  }
  if (lacks_ray_casts(*geometry, candidate_surfaces(setup, *geometry))) {
    geometry = Geometry::fallback(setup).value_or(*geometry);
  }
  const std::vector<Surface> candidates = candidate_surfaces(setup, *geometry);
  if (setup.ground().empty()) {
    choose_surfaces(setup, *geometry, candidates);
    if (index_of(setup.model().geoms, "pit") >= 0) {
      blocks_ = std::make_shared<BlockTops>(setup.model());
      const auto other = blocks_->empty() ? Geometry::fallback(setup) : std::nullopt;
      if (other) blocks_ = std::make_shared<BlockTops>(other->info());
      if (blocks_->empty()) blocks_.reset();
    }
  } else {
    surfaces_ = candidates;
  }
  if (lacks_ray_casts(*geometry, surfaces_)) {
    setup.reject(
        "",
        "cannot measure the ground: the engine has heights only for planes and level height "
        "fields, and the plugin physics_mujoco is missing or cannot load the model");
  }
}

void Ground::choose_surfaces(const Setup& setup, const Geometry& geometry,
                             const std::vector<Surface>& candidates) {
  std::vector<Surface> others;
  for (const Surface& surface : candidates) {
    const int type = geometry.info().geom_type[surface.geom()];
    (type == TANDEM_GEOM_PLANE || type == TANDEM_GEOM_HEIGHT_FIELD ? surfaces_ : others)
        .push_back(surface);
  }
  if (others.empty()) return;

  // Of the other geoms, only the highest one under the robot's base counts.
  const Pose base = geometry.default_pose({TANDEM_OBJECT_BODY, geometry.robot_root()});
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
  warn(std::string(setup.model_path()) + ": heights over the ground leave out the fixed geom " +
       geometry.geom_label(others.front().geom()) +
       (others.size() > 1 ? " and " + std::to_string(others.size() - 1) + " more" : "") +
       "; name the one to measure from in task.ground");
}

double Ground::height(double x, double y) const {
  if (surfaces_.empty()) return 0;
  double highest = blocks_ ? blocks_->height(x, y) : kNoHeight;
  for (size_t i = 0; surfaces_.size() > 1 && i < surfaces_.size(); ++i) {
    if (surfaces_[i].covers(x, y)) highest = std::max(highest, surfaces_[i].height(x, y));
  }
  return highest > kNoHeight ? highest : surfaces_.front().height(x, y);
}

}  // namespace tandem::tasks
