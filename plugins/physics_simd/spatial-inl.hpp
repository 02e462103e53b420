// Spatial (6D) motions, wrenches and inertias.
//
// All are expressed in world axes, about an origin near their body, which preserves float32
// precision. The transform between two nodes is then a pure translation.
#if defined(TANDEM_SIMD_SPATIAL_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_SPATIAL_
#undef TANDEM_SIMD_SPATIAL_
#else
#define TANDEM_SIMD_SPATIAL_
#endif

#include "geometry-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// A motion (velocity or acceleration), or a wrench (torque and force).
struct Spatial {
  Vec3 angular, linear;
};

HWY_INLINE Spatial operator+(const Spatial& a, const Spatial& b) {
  return {a.angular + b.angular, a.linear + b.linear};
}
HWY_INLINE Spatial operator-(const Spatial& a, const Spatial& b) {
  return {a.angular - b.angular, a.linear - b.linear};
}
HWY_INLINE Spatial operator*(Real k, const Spatial& a) { return {k * a.angular, k * a.linear}; }
HWY_INLINE Real dot(const Spatial& a, const Spatial& b) {
  return dot(a.angular, b.angular) + dot(a.linear, b.linear);
}

HWY_INLINE Spatial motion_at_point(const Vec3& point, const Spatial& at_origin) {
  return {at_origin.angular, add_cross(at_origin.linear, at_origin.angular, point)};
}

HWY_INLINE Spatial wrench_at_origin(const Vec3& point, const Spatial& at_point) {
  return {add_cross(at_point.angular, point, at_point.linear), at_point.linear};
}

struct RigidInertia {
  Real mass;
  Vec3 first_moment;   // mass * centre of mass
  SymMat3 rotational;  // about the origin
};

HWY_INLINE Spatial operator*(const RigidInertia& i, const Spatial& a) {
  return {add_cross(i.rotational * a.angular, i.first_moment, a.linear),
          add_cross(i.mass * a.linear, a.angular, i.first_moment)};
}

// A symmetric 6x6 matrix: an articulated-body inertia, or the Hessian of a contact's cost.
//   [angular  mixed^T]
//   [mixed    linear ]
struct SpatialInertia {
  SymMat3 angular;
  Mat3 mixed;
  SymMat3 linear;
};

HWY_INLINE SpatialInertia operator+(const SpatialInertia& a, const SpatialInertia& b) {
  return {a.angular + b.angular,
          {a.mixed.x + b.mixed.x, a.mixed.y + b.mixed.y, a.mixed.z + b.mixed.z},
          a.linear + b.linear};
}

HWY_INLINE SpatialInertia operator+(const SpatialInertia& a, const RigidInertia& b) {
  const auto& [x, y, z] = a.mixed;
  const SymMat3& linear = a.linear;
  const Vec3& h = b.first_moment;
  return {a.angular + b.rotational,
          {{x.x, x.y - h.z, x.z + h.y}, {y.x + h.z, y.y, y.z - h.x}, {z.x - h.y, z.y + h.x, z.z}},
          {linear.xx + b.mass, linear.yy + b.mass, linear.zz + b.mass, linear.xy, linear.xz,
           linear.yz}};
}

// i * [axis; 0]
HWY_INLINE Spatial mul_angular(const SpatialInertia& i, const Vec3& axis) {
  return {i.angular * axis, i.mixed * axis};
}

// i * [0; axis]
HWY_INLINE Spatial mul_linear(const SpatialInertia& i, const Vec3& axis) {
  return {mul_transposed(i.mixed, axis), i.linear * axis};
}

HWY_INLINE Spatial operator*(const SpatialInertia& i, const Spatial& a) {
  return mul_angular(i, a.angular) + mul_linear(i, a.linear);
}

// i + a b^T, where a and b are parallel.
HWY_INLINE SpatialInertia add_outer(const SpatialInertia& i, const Spatial& a, const Spatial& b) {
  return i +
         SpatialInertia{outer(a.angular, b.angular),
                        {a.angular.x * b.linear, a.angular.y * b.linear, a.angular.z * b.linear},
                        outer(a.linear, b.linear)};
}

// The parallel-axis theorem in 6D: X^T I X, where X shifts a motion from the origin to `point`.
HWY_INLINE SpatialInertia inertia_at_origin(const Vec3& point, const SpatialInertia& at_point) {
  const auto& [a, mixed_at_point, c] = at_point;
  const Vec3& r = point;
  const Mat3 b{mixed_at_point.x + r.y * c.z() - r.z * c.y(),
               mixed_at_point.y + r.z * c.x() - r.x * c.z(),
               mixed_at_point.z + r.x * c.y() - r.y * c.x()};
  const Vec3 x = add_cross(a.x(), r, mixed_at_point.x) + r.y * Vec3{b.x.z, b.y.z, b.z.z} -
                 r.z * Vec3{b.x.y, b.y.y, b.z.y};
  const Vec3 y = add_cross(a.y(), r, mixed_at_point.y) + r.z * Vec3{b.x.x, b.y.x, b.z.x} -
                 r.x * Vec3{b.x.z, b.y.z, b.z.z};
  const Vec3 z = add_cross(a.z(), r, mixed_at_point.z) + r.x * Vec3{b.x.y, b.y.y, b.z.y} -
                 r.y * Vec3{b.x.x, b.y.x, b.z.x};
  return {{x.x, y.y, z.z, x.y, x.z, y.z}, b, c};
}

// The same, for an inertia that has only the linear block `c`.
HWY_INLINE SpatialInertia inertia_at_origin(const Vec3& point, const SymMat3& c) {
  const Vec3& r = point;
  const Mat3 b{r.y * c.z() - r.z * c.y(), r.z * c.x() - r.x * c.z(), r.x * c.y() - r.y * c.x()};
  const Vec3 x = cross(r, b.x);
  const Vec3 y = cross(r, b.y);
  return {{x.x, y.y, cross(r, b.z).z, x.y, x.z, y.z}, b, c};
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
