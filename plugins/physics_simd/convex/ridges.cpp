#include "convex/ridges.hpp"

#include <algorithm>

namespace tandem::simd::convex {
namespace {

// The directions of the edges at a grid vertex.
constexpr std::array<std::array<int, 2>, 6> kGridEdges{
    {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, -1}}};

// A height field's surface. The coordinates u and v are in cells.
class Grid {
 public:
  explicit Grid(const HeightField& field)
      : field_(field),
        spacing_x_(2.0 * field.half_x / (field.columns - 1)),
        spacing_y_(2.0 * field.half_y / (field.rows - 1)) {}

  double cell_size() const { return std::min(spacing_x_, spacing_y_); }
  double u(double x) const { return (x + field_.half_x) / spacing_x_; }
  double v(double y) const { return (y + field_.half_y) / spacing_y_; }

  // Beyond the border, the surface is at the base.
  Vector point(double u, double v) const {
    Vector result{u * spacing_x_ - field_.half_x, v * spacing_y_ - field_.half_y, field_.bottom};
    if (!(u >= 0 && u <= field_.columns - 1 && v >= 0 && v <= field_.rows - 1)) return result;
    const int column = std::min(static_cast<int>(u), field_.columns - 2);
    const int row = std::min(static_cast<int>(v), field_.rows - 2);
    const float* first = &field_.heights[static_cast<size_t>(row) * field_.columns + column];
    const double du = u - column;
    const double dv = v - row;
    const double side = first[du > dv ? 1 : field_.columns];
    result.z = first[0] + std::max(du, dv) * (side - first[0]) +
               std::min(du, dv) * (first[field_.columns + 1] - side);
    return result;
  }

  // The least and the greatest sine of the surface's slope above a plane through `origin`, sampled
  // `cells` away from it.
  std::array<double, 2> slopes(const Vector& origin, const Vector& normal, double cells) const {
    std::array<double, 2> range{1, -1};
    for (const auto [du, dv] : kGridEdges) {
      const Vector sample = point(u(origin.x) + cells * du, v(origin.y) + cells * dv);
      const double sine = dot(normalised(sample - origin), normal);
      range = {std::min(range[0], sine), std::max(range[1], sine)};
    }
    return range;
  }

 private:
  const HeightField& field_;
  double spacing_x_, spacing_y_;
};

}  // namespace

// Each prism that has a convex edge or vertex is collided as a solid. A contact is kept if the
// surface falls away from the prism's top there, and rises nowhere above the contact's plane. The
// others are artefacts of the split into prisms.
void collide_with_ridges(const HeightField& field, const Solid& solid,
                         const ContactOptions& options, double resolution, Collider& collider,
                         std::vector<ContactPoint>& contacts) {
  constexpr double kFlatSine = 1e-4;
  constexpr double kNormalError = 0.02;       // that of EPA on a curved solid, in radians
  constexpr double kMaxSampleDistance = 0.2;  // in cells
  const Grid grid(field);
  const double sample_distance = std::min(resolution / grid.cell_size(), kMaxSampleDistance);
  const auto extreme = [&](int axis, double sign) {
    return solid.support(sign * unit_vector(axis))[axis] + sign * options.margin;
  };
  const auto cell = [](double coordinate, int points) {
    return coordinate > 0 ? static_cast<int>(std::min(coordinate, points - 2.0)) : 0;
  };
  const double lowest = extreme(2, -1);

  const auto add_prism = [&](const std::array<Vector, 3>& top) {
    if (std::max({top[0].z, top[1].z, top[2].z}) < lowest) return;
    const Solid prism{
        mjGEOM_HFIELD, {0, 0, field.bottom}, {}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, nullptr, &top};
    const Vector up = triangle_normal(top);
    const auto is_on_ridge = [&](const Vector& point) {
      return grid.slopes(point, up, sample_distance)[0] < -kFlatSine;
    };
    if (dot(up, solid.support(-up) - top[0]) > options.margin ||
        std::none_of(top.begin(), top.end(), is_on_ridge)) {
      return;
    }
    size_t kept = contacts.size();
    Features features;
    // The deepest point has the exact normal. Those of a face have that face's, and may be dropped.
    collider.collide(prism, solid, {options.margin, options.tolerance, false}, features, contacts);
    if (contacts.size() > kept) collider.collide(prism, solid, options, features, contacts);
    for (size_t i = kept; i < contacts.size(); ++i) {
      const ContactPoint contact = contacts[i];
      const Vector on_field = contact.point - contact.distance / 2 * contact.normal;
      const auto is_same = [&](const ContactPoint& other) {
        return norm(other.point - contact.point) < resolution;
      };
      if (is_on_ridge(on_field) &&
          grid.slopes(on_field, contact.normal, sample_distance)[1] < kNormalError &&
          std::none_of(contacts.data(), contacts.data() + kept, is_same)) {
        contacts[kept++] = contact;
      }
    }
    contacts.resize(kept);
  };

  const int first_column = cell(grid.u(extreme(0, -1)), field.columns);
  const int last_column = cell(grid.u(extreme(0, 1)), field.columns);
  const int last_row = cell(grid.v(extreme(1, 1)), field.rows);
  for (int row = cell(grid.v(extreme(1, -1)), field.rows); row <= last_row; ++row) {
    for (int column = first_column; column <= last_column; ++column) {
      const Vector start = grid.point(column, row);
      const Vector end = grid.point(column + 1, row + 1);
      add_prism({start, end, grid.point(column, row + 1)});
      add_prism({start, grid.point(column + 1, row), end});
    }
  }
}

}  // namespace tandem::simd::convex
