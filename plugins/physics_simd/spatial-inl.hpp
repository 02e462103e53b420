// Motions, wrenches and inertias in six dimensions.
//
// All have the world's axes, and each is taken about an origin near its body, where floats are
// precise. Going from one node to the next is then a translation alone.
#if defined(TANDEM_SIMD_SPATIAL_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_SPATIAL_
#undef TANDEM_SIMD_SPATIAL_
#else
#define TANDEM_SIMD_SPATIAL_
#endif

#include "geometry-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// A velocity or acceleration; or a torque and a force.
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

HWY_INLINE Spatial motion_at(const Vec3& point, const Spatial& at_origin) {
  return {at_origin.angular, add_cross(at_origin.linear, at_origin.angular, point)};
}

HWY_INLINE Spatial wrench_from(const Vec3& point, const Spatial& at_point) {
  return {add_cross(at_point.angular, point, at_point.linear), at_point.linear};
}

struct RigidInertia {
  Real mass;
  Vec3 moment;  // the mass times its centre
  Symmetric rotational;
};

HWY_INLINE Spatial operator*(const RigidInertia& i, const Spatial& a) {
  return {add_cross(i.rotational * a.angular, i.moment, a.linear),
          add_cross(i.mass * a.linear, a.angular, i.moment)};
}

// Any symmetric map from acceleration to wrench: that of a subtree, or of a contact.
struct Inertia {
  Symmetric angular;
  Axes mixed;  // the force for angular acceleration; transposed, the torque for linear
  Symmetric linear;
};

HWY_INLINE Inertia operator+(const Inertia& a, const Inertia& b) {
  return {a.angular + b.angular,
          {a.mixed.x + b.mixed.x, a.mixed.y + b.mixed.y, a.mixed.z + b.mixed.z},
          a.linear + b.linear};
}

HWY_INLINE Inertia operator+(const Inertia& a, const RigidInertia& b) {
  const auto& [x, y, z] = a.mixed;
  const Symmetric& linear = a.linear;
  const Vec3& h = b.moment;
  return {a.angular + b.rotational,
          {{x.x, x.y - h.z, x.z + h.y}, {y.x + h.z, y.y, y.z - h.x}, {z.x - h.y, z.y + h.x, z.z}},
          {linear.xx + b.mass, linear.yy + b.mass, linear.zz + b.mass, linear.xy, linear.xz,
           linear.yz}};
}

HWY_INLINE Spatial for_turn(const Inertia& i, const Vec3& axis) {
  return {i.angular * axis, i.mixed * axis};
}

HWY_INLINE Spatial for_slide(const Inertia& i, const Vec3& axis) {
  return {unrotate(i.mixed, axis), i.linear * axis};
}

HWY_INLINE Spatial operator*(const Inertia& i, const Spatial& a) {
  return for_turn(i, a.angular) + for_slide(i, a.linear);
}

// i + a b^T, where a and b are parallel.
HWY_INLINE Inertia add_outer(const Inertia& i, const Spatial& a, const Spatial& b) {
  return i + Inertia{outer(a.angular, b.angular),
                     {a.angular.x * b.linear, a.angular.y * b.linear, a.angular.z * b.linear},
                     outer(a.linear, b.linear)};
}

HWY_INLINE Inertia inertia_from(const Vec3& point, const Inertia& at_point) {
  const auto& [a, old, c] = at_point;
  const Vec3& r = point;
  const Axes b{old.x + r.y * c.z() - r.z * c.y(), old.y + r.z * c.x() - r.x * c.z(),
               old.z + r.x * c.y() - r.y * c.x()};
  const Vec3 x = add_cross(a.x(), r, old.x) + r.y * Vec3{b.x.z, b.y.z, b.z.z} -
                 r.z * Vec3{b.x.y, b.y.y, b.z.y};
  const Vec3 y = add_cross(a.y(), r, old.y) + r.z * Vec3{b.x.x, b.y.x, b.z.x} -
                 r.x * Vec3{b.x.z, b.y.z, b.z.z};
  const Vec3 z = add_cross(a.z(), r, old.z) + r.x * Vec3{b.x.y, b.y.y, b.z.y} -
                 r.y * Vec3{b.x.x, b.y.x, b.z.x};
  return {{x.x, y.y, z.z, x.y, x.z, y.z}, b, c};
}

// The same for what resists no turning about the point.
HWY_INLINE Inertia inertia_from(const Vec3& point, const Symmetric& c) {
  const Vec3& r = point;
  const Axes b{r.y * c.z() - r.z * c.y(), r.z * c.x() - r.x * c.z(), r.x * c.y() - r.y * c.x()};
  const Vec3 x = cross(r, b.x);
  const Vec3 y = cross(r, b.y);
  return {{x.x, y.y, cross(r, b.z).z, x.y, x.z, y.z}, b, c};
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
