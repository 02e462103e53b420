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
  Vector to_local(const Vector& point) const { return rotation.to_local(point - position); }
  Vector from_local(const Vector& point) const { return position + rotation * point; }
};

// The features of a solid that are furthest along a unit direction.
class Extreme {
 public:
  Extreme(const Solid& solid, const Vector& direction);

  const Solid& solid() const { return solid_; }
  Vector point() const { return solid_.from_local(point_); }
  // The normal of the face that is closest to the direction. Zero if there is no face.
  Vector face_normal() const;
  // That face's vertices.
  void face(Polygon& outline) const;
  // The ends of the edge at the point that is closest to perpendicular to the direction. False if
  // there is no edge.
  bool edge(Polygon& ends) const;

 private:
  const Solid& solid_;
  Vector direction_, point_;  // in the solid's frame
  int vertex_ = 0;            // of a hull
  const Hull::Face* face_ = nullptr;
};

}  // namespace tandem::simd::convex
