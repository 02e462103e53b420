// The signed distance between the cores of two solids: GJK (Gilbert, Johnson and Keerthi) while
// they are apart, and the expanding polytope algorithm (EPA) when they overlap.
//
// Both work on the Minkowski difference, first - second, which holds the origin if they overlap.
#pragma once

#include "convex/solid.hpp"

namespace tandem::simd::convex {

struct Separation {
  double distance;  // negative in penetration
  Vector normal;    // from the first solid to the second
  Vector on_first;  // the closest or deepest point
};

// Where a search ended, and the next can start: the simplex that held the closest or deepest point,
// as pairs of points in the solids' own frames.
struct Features {
  size_t count = 0;
  bool overlapped = false;
  std::array<Vector, 3> on_first, on_second;
};

// If the distance is over `limit`, the result may be only a lower bound that is over it too, and a
// direction that separates the solids by that much. Starts from `features`, and updates them.
Separation find_separation(const Solid& first, const Solid& second, double limit, double tolerance,
                           Features& features);

// A point of the Minkowski difference, and the point of the first solid that it comes from.
struct SupportPoint {
  Vector on_first, point;
};

inline SupportPoint support(const Solid& first, const Solid& second, const Vector& direction) {
  const Vector on_first = first.support(direction);
  return {on_first, on_first - second.support(-direction)};
}

struct Simplex {
  std::array<SupportPoint, 4> vertices;
  size_t count;
};

// EPA. It takes a simplex that holds the origin, and leaves the triangle that is nearest to it.
Separation find_penetration(const Solid& first, const Solid& second, double tolerance,
                            Simplex& simplex);

}  // namespace tandem::simd::convex
