#include <algorithm>

#include "convex/distance.hpp"

namespace tandem::simd::convex {
namespace {

using Vertices = std::array<SupportPoint, 4>;

// The point of a simplex that is closest to the origin, with its barycentric coordinates.
struct Closest {
  Vector point;
  std::array<double, 4> weights;
  double squared_distance;
};

Closest on_segment(const Vertices& simplex, int i, int j) {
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
Closest on_triangle(const Vertices& simplex, const std::array<int, 3>& index) {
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

Closest on_tetrahedron(const Vertices& simplex) {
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

// Drops the vertices that the closest point does not need.
Closest reduce(Simplex& simplex, Vector& on_first) {
  Vertices& vertices = simplex.vertices;
  const Vector& start = vertices[0].point;
  const Closest closest = simplex.count == 1   ? Closest{start, {1}, dot(start, start)}
                          : simplex.count == 2 ? on_segment(vertices, 0, 1)
                          : simplex.count == 3 ? on_triangle(vertices, {0, 1, 2})
                                               : on_tetrahedron(vertices);
  on_first = {};
  size_t kept = 0;
  for (size_t i = 0; i < simplex.count; ++i) {
    if (closest.weights[i] <= 0) continue;
    on_first = on_first + closest.weights[i] * vertices[i].on_first;
    vertices[kept++] = vertices[i];
  }
  simplex.count = kept;
  return closest;
}

Separation search(const Solid& first, const Solid& second, double limit, double tolerance,
                  bool overlapped, Simplex& simplex) {
  constexpr int kMaxIterations = 64;
  // Below this share of the tolerance, the closest point gives no direction.
  constexpr double kTouching = 1e-3;
  Separation best{HUGE_VAL, {0, 0, 1}, {}};
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    Vector on_first{};
    const Closest closest = reduce(simplex, on_first);
    const double upper = std::sqrt(closest.squared_distance);
    if (upper < kTouching * tolerance) return find_penetration(first, second, tolerance, simplex);
    if (!(upper < best.distance)) break;
    best = {upper, -1 / upper * closest.point, on_first};

    // If the last penetration's triangle is still a face that holds the origin's projection, with
    // the origin inside it, the depth still has a local minimum there.
    if (iteration == 0 && simplex.count == 3 && overlapped &&
        dot(-best.normal, support(first, second, closest.point).point) <= upper + tolerance) {
      return {-upper, -best.normal, on_first};
    }
    const SupportPoint next = support(first, second, -closest.point);
    const double lower = -dot(best.normal, next.point);
    // A direction that gives half of the clearance will separate the solids in later steps too.
    if (lower > limit && 2 * (lower - limit) >= upper - limit)
      return {lower, best.normal, on_first};
    if (upper - lower <= tolerance && lower > 0) break;
    simplex.vertices[simplex.count++] = next;
  }
  return best;
}

}  // namespace

Separation find_separation(const Solid& first, const Solid& second, double limit, double tolerance,
                           Features& features) {
  Simplex simplex;
  simplex.count = std::max(features.count, size_t{1});
  if (features.count == 0) {
    simplex.vertices[0] = support(first, second, second.position - first.position);
  }
  for (size_t i = 0; i < features.count; ++i) {
    const Vector on_first = first.from_local(features.on_first[i]);
    simplex.vertices[i] = {on_first, on_first - second.from_local(features.on_second[i])};
  }
  const Separation found = search(first, second, limit, tolerance, features.overlapped, simplex);
  features.overlapped = found.distance < 0;
  features.count = std::min(simplex.count, features.on_first.size());
  for (size_t i = 0; i < features.count; ++i) {
    const auto& [on_first, point] = simplex.vertices[i];
    features.on_first[i] = first.to_local(on_first);
    features.on_second[i] = second.to_local(on_first - point);
  }
  return found;
}

}  // namespace tandem::simd::convex
