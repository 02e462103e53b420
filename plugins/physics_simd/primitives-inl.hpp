// Narrow-phase collision between primitive shapes, with the same contact points as MuJoCo.
//
// Functions that can find several contacts call `emit(lanes, contact)` for each candidate.
#if defined(TANDEM_SIMD_PRIMITIVES_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_PRIMITIVES_
#undef TANDEM_SIMD_PRIMITIVES_
#else
#define TANDEM_SIMD_PRIMITIVES_
#endif

#include "geometry-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

struct ContactGeometry {
  Real distance;  // negative in penetration
  Vec3 point;     // halfway between the surfaces
  Vec3 normal;    // from the first shape to the second
  Vec3 tangent;   // a hint for the first tangent, or zero for the default
};

struct Pose {
  Vec3 centre;
  Mat3 rotation;
};

// A sphere has half_length 0.
struct Capsule {
  Vec3 centre, axis;
  float radius, half_length;
};

// The plane goes through the origin.
HWY_INLINE ContactGeometry plane_sphere(const Vec3& normal, const Vec3& centre, float radius) {
  const Real distance = dot(centre, normal) - radius;
  return {distance, centre - (radius + 0.5F * distance) * normal, normal, {0, 0, 0}};
}

template <class Emit>
HWY_INLINE void plane_capsule(const Vec3& normal, const Capsule& capsule, Mask candidates,
                              Emit& emit) {
  for (const float end : {capsule.half_length, -capsule.half_length}) {
    ContactGeometry contact =
        plane_sphere(normal, capsule.centre + end * capsule.axis, capsule.radius);
    contact.tangent = capsule.axis;
    emit(candidates, contact);
  }
}

// The lowest point of each rim, and two more that make a triangle on the lower cap.
template <class Emit>
HWY_INLINE void plane_cylinder(const Vec3& normal, const Vec3& centre, const Mat3& rotation,
                               const Float3& size, Mask candidates, Emit& emit) {
  // In the cylinder's frame, the rim's direction stays accurate when the cylinder is nearly
  // upright.
  const Vec3 up = mul_transposed(rotation, normal);
  const Vec3 down = select(up.z > 0, -rotation.z, rotation.z);
  const Vec3 rim = size[0] * (rotation * normalised_or({-up.x, -up.y, 0}, {1, 0, 0}));
  const Vec3 cap = centre + size[1] * down;
  emit(candidates, plane_sphere(normal, cap + rim, 0));
  emit(candidates, plane_sphere(normal, centre - size[1] * down + rim, 0));
  const Vec3 lateral = 0.8660254F * cross(rim, down);
  emit(candidates, plane_sphere(normal, cap - 0.5F * rim + lateral, 0));
  emit(candidates, plane_sphere(normal, cap - 0.5F * rim - lateral, 0));
}

// The lower corner of each pair of opposite corners.
template <class Emit>
HWY_INLINE void plane_box(const Vec3& normal, const Vec3& centre, const Mat3& rotation,
                          const Float3& size, Mask candidates, Emit& emit) {
  for (const float x : {-size[0], size[0]}) {
    for (const float y : {-size[1], size[1]}) {
      const Vec3 corner = rotation * Vec3{x, y, -size[2]};
      emit(candidates,
           plane_sphere(normal, centre + select(dot(corner, normal) > 0, -corner, corner), 0));
    }
  }
}

HWY_INLINE ContactGeometry plane_ellipsoid(const Vec3& normal, const Vec3& centre,
                                           const Mat3& rotation, const Float3& size) {
  const Vec3 on_sphere =
      normalised_or(scaled(broadcast(size), mul_transposed(rotation, normal)), {0, 0, 1});
  return plane_sphere(normal, centre - rotation * scaled(broadcast(size), on_sphere), 0);
}

HWY_INLINE ContactGeometry sphere_sphere(const Vec3& first, float first_radius, const Vec3& second,
                                         float second_radius) {
  const Vec3 normal = normalised_or(second - first, {1, 0, 0});
  const Real distance = norm(second - first) - (first_radius + second_radius);
  return {distance, first + (first_radius + 0.5F * distance) * normal, normal, {0, 0, 0}};
}

HWY_INLINE Vec3 closest_on_axis(const Capsule& capsule, const Vec3& point) {
  const Real along = dot(capsule.axis, point - capsule.centre);
  return capsule.centre + clamp(along, -capsule.half_length, capsule.half_length) * capsule.axis;
}

// The point on a's axis that is closest to a segment. `axis` is a unit vector.
HWY_INLINE Vec3 closest_to_segment(const Capsule& a, const Vec3& centre, const Vec3& axis,
                                   Real half_length) {
  const Vec3 common_normal = cross(a.axis, axis);
  const Real on_line = dot(cross(centre - a.centre, axis), common_normal) /
                       max(dot(common_normal, common_normal), kTiny);
  const Vec3 guess = a.centre + clamp(on_line, -a.half_length, a.half_length) * a.axis;
  const Real along = clamp(dot(axis, guess - centre), -half_length, half_length);
  return closest_on_axis(a, centre + along * axis);
}

template <class Emit>
HWY_INLINE void capsule_capsule(const Capsule& a, const Capsule& b, float margin, Mask candidates,
                                Emit& emit) {
  // The squared sine of the smallest angle that float32 resolves.
  constexpr float kParallel = 1e-12F;
  const Vec3 common_normal = cross(a.axis, b.axis);
  const Mask is_parallel = candidates & (dot(common_normal, common_normal) < kParallel);
  const Vec3 on_a = closest_to_segment(a, b.centre, b.axis, b.half_length);
  emit(candidates & !is_parallel,
       sphere_sphere(on_a, a.radius, closest_on_axis(b, on_a), b.radius));
  if (!any(is_parallel)) return;

  // Parallel capsules: keep the first two of the four endpoints that are within the margin.
  Real count = 0;
  for (int end = 0; end < 4; ++end) {
    const Capsule& capsule = end < 2 ? a : b;
    const Vec3 endpoint =
        capsule.centre + (end % 2 == 0 ? capsule.half_length : -capsule.half_length) * capsule.axis;
    const ContactGeometry contact =
        end < 2 ? sphere_sphere(endpoint, a.radius, closest_on_axis(b, endpoint), b.radius)
                : sphere_sphere(closest_on_axis(a, endpoint), a.radius, endpoint, b.radius);
    const Mask is_kept = is_parallel & (count < 2) & (contact.distance < margin);
    count += zero_unless(is_kept, 1);
    emit(is_kept, contact);
  }
}

// The sphere is at the origin.
HWY_INLINE ContactGeometry sphere_cylinder(float radius, const Vec3& centre, const Mat3& rotation,
                                           const Float3& size) {
  const Vec3 p = mul_transposed(rotation, -centre);
  const Real from_side = sqrt(p.x * p.x + p.y * p.y) - size[0];
  const Real from_cap = abs(p.z) - size[1];
  const Vec3 radial = normalised_or({p.x, p.y, 0}, {1, 0, 0});
  const Vec3 axial{0, 0, with_sign_of(1, p.z)};
  const Vec3 outside = max(from_side, 0) * radial + max(from_cap, 0) * axial;
  const Vec3 normal =
      -(rotation * normalised_or(outside, select(from_cap > from_side, axial, radial)));
  const Real distance = norm(outside) + min(max(from_side, from_cap), 0) - radius;
  return {distance, (radius + 0.5F * distance) * normal, normal, {0, 0, 0}};
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
