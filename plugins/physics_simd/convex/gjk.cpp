#include "convex/distance.hpp"

namespace tandem::simd::convex {
namespace {

using Simplex = std::array<SupportPoint, 4>;

// The point of a simplex that is closest to the origin, with its barycentric coordinates.
struct Closest {
  Vector point;
  std::array<double, 4> weights;
  double squared_distance;
};

Closest on_segment(const Simplex& simplex, int i, int j) {
  const Vector& a = simplex[i].point;
  const Vector edge = simplex[j].point - a;
  const double along = -dot(a, edge);
  const double t = along <= 0 ? 0 : along >= dot(edge, edge) ? 1 : along / dot(edge, edge);
  Closest closest{a + t * edge, {}, 0};
  closest.weights[i] = 1 - t;
  closest.weights[j] = t;
  closest.squared_distance = dot(closest.point, closest.point);
  return closest;
}

// Here and in the tetrahedron, the closest point is inside if no coordinate is negative. Otherwise
// it is on a side opposite a vertex whose coordinate is.
Closest on_triangle(const Simplex& simplex, const std::array<int, 3>& index) {
  const Vector& a = simplex[index[0]].point;
  const Vector& b = simplex[index[1]].point;
  const Vector& c = simplex[index[2]].point;
  const Vector normal = cross(b - a, c - a);
  const std::array areas{dot(normal, cross(b, c - b)), dot(normal, cross(c, a - c)),
                         dot(normal, cross(a, b - a))};
  Closest closest{{}, {}, HUGE_VAL};
  for (int i = 0; i < 3; ++i) {
    if (areas[i] > 0) continue;
    const Closest side = on_segment(simplex, index[(i + 1) % 3], index[(i + 2) % 3]);
    if (side.squared_distance < closest.squared_distance) closest = side;
  }
  if (closest.squared_distance < HUGE_VAL) return closest;
  const double scale = 1 / dot(normal, normal);
  for (int i = 0; i < 3; ++i) closest.weights[index[i]] = scale * areas[i];
  closest.point = scale * dot(normal, a) * normal;
  closest.squared_distance = dot(closest.point, closest.point);
  return closest;
}

Closest on_tetrahedron(const Simplex& simplex) {
  constexpr std::array<std::array<int, 3>, 4> kOpposite{
      {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}}};
  std::array<double, 4> volumes{};
  for (int i = 0; i < 4; ++i) {
    const Vector& a = simplex[kOpposite[i][0]].point;
    volumes[i] =
        dot(a, cross(simplex[kOpposite[i][1]].point - a, simplex[kOpposite[i][2]].point - a));
  }
  const double total = volumes[0] + volumes[1] + volumes[2] + volumes[3];
  Closest closest{{}, {}, HUGE_VAL};
  for (int i = 0; i < 4; ++i) {
    if (volumes[i] * total > 0) continue;
    const Closest side = on_triangle(simplex, kOpposite[i]);
    if (side.squared_distance < closest.squared_distance) closest = side;
  }
  if (closest.squared_distance < HUGE_VAL) return closest;
  return {{}, {volumes[0] / total, volumes[1] / total, volumes[2] / total, volumes[3] / total}, 0};
}

}  // namespace

Separation find_separation(const Solid& first, const Solid& second, double limit,
                           double tolerance) {
  constexpr int kMaxIterations = 64;
  // Below this share of the tolerance, the closest point gives no direction.
  constexpr double kTouching = 1e-3;
  Simplex simplex{SupportPoint(first, second, second.position - first.position)};
  size_t count = 1;
  Vector closest = simplex[0].point;
  Vector on_first = simplex[0].on_first;
  double upper = norm(closest);
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    if (upper < kTouching * tolerance) {
      return find_penetration(first, second, {simplex.data(), count}, tolerance);
    }
    simplex[count] = SupportPoint(first, second, -closest);
    const Vector normal = -1 / upper * closest;
    const double lower = -dot(normal, simplex[count].point);
    // A direction that gives half of the clearance will separate the solids in later steps too.
    if (lower > limit && 2 * (lower - limit) >= upper - limit) return {lower, normal, on_first};
    if (upper - lower <= tolerance && lower > 0) break;

    const Closest next = count == 1   ? on_segment(simplex, 0, 1)
                         : count == 2 ? on_triangle(simplex, {0, 1, 2})
                                      : on_tetrahedron(simplex);
    const double distance = std::sqrt(next.squared_distance);
    if (!(distance < upper)) break;
    upper = distance;
    closest = next.point;
    on_first = {};
    size_t kept = 0;
    for (size_t i = 0; i <= count; ++i) {
      if (next.weights[i] <= 0) continue;
      on_first = on_first + next.weights[i] * simplex[i].on_first;
      simplex[kept++] = simplex[i];
    }
    count = kept;
  }
  return {upper, normalised(-closest), on_first};
}

}  // namespace tandem::simd::convex
