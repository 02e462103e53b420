// Convex polygons in space. Their vertices run anticlockwise about their normal.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "convex/vector.hpp"

namespace tandem::simd::convex {

using Polygon = std::vector<Vector>;

inline Vector triangle_normal(const std::array<Vector, 3>& triangle) {
  return normalised(cross(triangle[1] - triangle[0], triangle[2] - triangle[0]));
}

// These give the indices of a quadrilateral of locally largest area. A polygon of fewer than four
// vertices gives them all, and then -1.
using Quadrilateral = std::array<int, 4>;
// It is symmetric if the polygon is, so that a body rests level on it.
Quadrilateral balanced_quadrilateral(std::span<const Vector> polygon);
// Its first corner is the vertex `anchor`. The others are those of MuJoCo's meshes on a plane.
Quadrilateral anchored_quadrilateral(std::span<const Vector> polygon, int anchor);

// Keeps the part of `clipped`, a polygon or a segment, that lies over `window` (Sutherland and
// Hodgman).
void clip(std::span<const Vector> window, const Vector& normal, Polygon& clipped, Polygon& scratch);

}  // namespace tandem::simd::convex
