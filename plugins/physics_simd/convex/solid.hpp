// A convex shape at a pose, and its extreme point, edge and face in a direction.
#pragma once

#include "convex/hull.hpp"

namespace tandem::simd::convex {

// A sphere is a point, and a capsule a segment, with a radius about it. The functions here describe
// that core.
struct Solid {
  // mjGEOM_HFIELD is one triangular prism of a height field.
  mjtGeom type;
  Vector size;  // as in MuJoCo; of a prism, z is the height of its base
  Vector position;
  Rotation rotation;
  const Hull* hull = nullptr;
  const std::array<Vector, 3>* top = nullptr;  // of a prism, anticlockwise from above

  double radius() const { return type == mjGEOM_SPHERE || type == mjGEOM_CAPSULE ? size.x : 0; }
  Vector support(const Vector& direction) const;

  // The normal of the face that is closest to the unit `direction`. Zero if there is no face.
  Vector face_normal(const Vector& direction) const;
  // That face's vertices.
  void face(const Vector& direction, Polygon& outline) const;
  // The ends of the edge at the support point that is closest to perpendicular to `direction`.
  // False if there is no edge.
  bool edge(const Vector& direction, Polygon& ends) const;
};

}  // namespace tandem::simd::convex
