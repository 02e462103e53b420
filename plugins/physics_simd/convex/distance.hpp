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

// If the distance is over `limit`, the result may be only a lower bound that is over it too, and a
// direction that separates the solids by that much.
Separation find_separation(const Solid& first, const Solid& second, double limit, double tolerance);

// A point of the Minkowski difference, and the point of the first solid that it comes from.
struct SupportPoint {
  SupportPoint() = default;
  SupportPoint(const Solid& first, const Solid& second, const Vector& direction)
      : on_first(first.support(direction)), point(on_first - second.support(-direction)) {}

  Vector on_first, point;
};

// EPA, from a simplex of 1 to 4 points that holds the origin.
Separation find_penetration(const Solid& first, const Solid& second,
                            std::span<const SupportPoint> simplex, double tolerance);

}  // namespace tandem::simd::convex
