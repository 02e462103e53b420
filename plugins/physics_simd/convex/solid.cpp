#include "convex/solid.hpp"

#include <algorithm>
#include <numbers>

namespace tandem::simd::convex {
namespace {

// A cylinder's cap meets a face as a regular polygon, with as many sides as in MuJoCo.
constexpr int kCapSides = 16;
const std::array<Vector, kCapSides> kUnitCap = [] {
  std::array<Vector, kCapSides> cap{};
  for (int i = 0; i < kCapSides; ++i) {
    const double angle = 2 * std::numbers::pi * i / kCapSides;
    cap[i] = {std::cos(angle), std::sin(angle), 0};
  }
  return cap;
}();

double with_sign_of(double size, double sign) { return sign < 0 ? -size : size; }

Vector scaled(const Vector& a, const Vector& b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }

Vector local_support(const Solid& solid, const Vector& d) {
  const Vector& size = solid.size;
  switch (solid.type) {
    case mjGEOM_SPHERE:
      return {};
    case mjGEOM_CAPSULE:
      return {0, 0, with_sign_of(size.y, d.z)};
    case mjGEOM_ELLIPSOID:
      return scaled(size, normalised(scaled(size, d)));
    case mjGEOM_CYLINDER: {
      const double radial = std::sqrt(d.x * d.x + d.y * d.y);
      const double scale = radial > 0 ? size.x / radial : 0;
      return {scale * d.x, scale * d.y, with_sign_of(size.y, d.z)};
    }
    case mjGEOM_BOX:
      return {with_sign_of(size.x, d.x), with_sign_of(size.y, d.y), with_sign_of(size.z, d.z)};
    case mjGEOM_MESH:
      return solid.hull->vertex(solid.hull->support(d));
    default: {
      std::array<Vector, 3> vertices = *solid.top;
      for (Vector& vertex : vertices) vertex.z = d.z < 0 ? size.z : vertex.z;
      return *std::max_element(
          vertices.begin(), vertices.end(),
          [&](const Vector& a, const Vector& b) { return dot(a, d) < dot(b, d); });
    }
  }
}

}  // namespace

Vector Solid::support(const Vector& direction) const {
  return from_local(local_support(*this, rotation.to_local(direction)));
}

Extreme::Extreme(const Solid& solid, const Vector& direction)
    : solid_(solid), direction_(solid.rotation.to_local(direction)) {
  if (solid.type != mjGEOM_MESH) {
    point_ = local_support(solid, direction_);
    return;
  }
  vertex_ = solid.hull->support(direction_);
  point_ = solid.hull->vertex(vertex_);
  face_ = &solid.hull->face(solid.hull->aligned_corner(vertex_, direction_));
}

Vector Extreme::face_normal() const {
  const Vector& d = direction_;
  const Rotation& rotation = solid_.rotation;
  switch (solid_.type) {
    case mjGEOM_CYLINDER:
      return with_sign_of(1, d.z) * rotation.z;
    case mjGEOM_BOX: {
      const int axis = largest_axis(absolute(d));
      return rotation * (with_sign_of(1, d[axis]) * unit_vector(axis));
    }
    case mjGEOM_MESH:
      return rotation * face_->normal;
    case mjGEOM_HFIELD:
      return rotation * triangle_normal(*solid_.top);
    default:
      return {};
  }
}

void Extreme::face(Polygon& outline) const {
  const Vector& d = direction_;
  const Vector& size = solid_.size;
  if (solid_.type == mjGEOM_CYLINDER) {
    outline.clear();
    for (const Vector& unit : kUnitCap) {
      outline.push_back(
          {size.x * unit.x, with_sign_of(size.x, d.z) * unit.y, with_sign_of(size.y, d.z)});
    }
  } else if (solid_.type == mjGEOM_BOX) {
    const int axis = largest_axis(absolute(d));
    const double sign = with_sign_of(1, d[axis]);
    const Vector centre = sign * scaled(size, unit_vector(axis));
    const Vector u = scaled(size, unit_vector((axis + 1) % 3));
    const Vector v = sign * scaled(size, unit_vector((axis + 2) % 3));
    outline = {centre + u + v, centre - u + v, centre - u - v, centre + u - v};
  } else if (solid_.type == mjGEOM_MESH) {
    outline = face_->outline;
  } else {
    outline.assign(solid_.top->begin(), solid_.top->end());
  }
  for (Vector& vertex : outline) vertex = solid_.from_local(vertex);
}

bool Extreme::edge(Polygon& ends) const {
  if (solid_.type == mjGEOM_SPHERE || solid_.type == mjGEOM_ELLIPSOID) return false;
  const Vector& start = point_;
  Vector end = start;
  double least_sine = HUGE_VAL;
  const auto consider = [&](const Vector& neighbour) {
    // NaN, and so passed over, for the start itself.
    const double sine = dot(start - neighbour, direction_) / norm(start - neighbour);
    if (!(sine < least_sine)) return;
    least_sine = sine;
    end = neighbour;
  };
  if (solid_.type == mjGEOM_MESH) {
    for (const Hull::Corner& corner : solid_.hull->corners(vertex_)) {
      consider(solid_.hull->vertex(corner.next));
    }
  } else if (solid_.type == mjGEOM_HFIELD) {
    for (const Vector& vertex : *solid_.top) consider(vertex);
  } else {
    for (int axis = solid_.type == mjGEOM_BOX ? 0 : 2; axis < 3; ++axis) {
      consider(start - 2 * start[axis] * unit_vector(axis));
    }
  }
  ends = {point(), solid_.from_local(end)};
  return true;
}

}  // namespace tandem::simd::convex
