// Where two simple shapes touch.
//
// Each function calls `found(lanes, touch)` for each place where some lane may be in contact, and
// finds the same places as MuJoCo.
#if defined(TANDEM_SIMD_SHAPES_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_SHAPES_
#undef TANDEM_SIMD_SHAPES_
#else
#define TANDEM_SIMD_SHAPES_
#endif

#include "geometry-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

struct Touch {
  Real distance;  // negative where they overlap
  Vec3 point;     // halfway between the surfaces
  Vec3 normal;    // from the first shape to the second
  Vec3 tangent;   // about the direction of the first tangent, or zero for any
};

// A sphere is a capsule of no length.
struct Capsule {
  Vec3 centre, axis;
  float radius, half_length;
};

// The plane goes through the origin.
HWY_INLINE Touch touch_plane(const Vec3& normal, const Vec3& centre, float radius) {
  const Real distance = dot(centre, normal) - radius;
  return {distance, centre - (radius + 0.5F * distance) * normal, normal, {0, 0, 0}};
}

template <class Found>
HWY_INLINE void plane_capsule(const Vec3& normal, const Capsule& capsule, Mask near, Found& found) {
  for (const float end : {capsule.half_length, -capsule.half_length}) {
    Touch touch = touch_plane(normal, capsule.centre + end * capsule.axis, capsule.radius);
    touch.tangent = capsule.axis;
    found(near, touch);
  }
}

// The lowest point of each rim, and two more that make a triangle on the lower cap.
template <class Found>
HWY_INLINE void plane_cylinder(const Vec3& normal, const Vec3& centre, const Axes& axes,
                               const Float3& size, Mask near, Found& found) {
  // In the cylinder's own axes, the rim's direction stays precise when it is nearly upright.
  const Vec3 up = unrotate(axes, normal);
  const Vec3 down = select(up.z > 0, -axes.z, axes.z);
  const Vec3 rim = size[0] * (axes * direction({-up.x, -up.y, 0}, {1, 0, 0}));
  const Vec3 cap = centre + size[1] * down;
  found(near, touch_plane(normal, cap + rim, 0));
  found(near, touch_plane(normal, centre - size[1] * down + rim, 0));
  const Vec3 aside = 0.8660254F * cross(rim, down);
  found(near, touch_plane(normal, cap - 0.5F * rim + aside, 0));
  found(near, touch_plane(normal, cap - 0.5F * rim - aside, 0));
}

// The lower of each two opposite corners.
template <class Found>
HWY_INLINE void plane_box(const Vec3& normal, const Vec3& centre, const Axes& axes,
                          const Float3& size, Mask near, Found& found) {
  for (const float x : {-size[0], size[0]}) {
    for (const float y : {-size[1], size[1]}) {
      const Vec3 corner = axes * Vec3{x, y, -size[2]};
      found(near,
            touch_plane(normal, centre + select(dot(corner, normal) > 0, -corner, corner), 0));
    }
  }
}

HWY_INLINE Touch touch_spheres(const Vec3& first, float first_radius, const Vec3& second,
                               float second_radius) {
  const Vec3 normal = direction(second - first, {1, 0, 0});
  const Real distance = norm(second - first) - (first_radius + second_radius);
  return {distance, first + (first_radius + 0.5F * distance) * normal, normal, {0, 0, 0}};
}

HWY_INLINE Vec3 nearest_on_axis(const Capsule& capsule, const Vec3& point) {
  const Real along = dot(capsule.axis, point - capsule.centre);
  return capsule.centre + clamp(along, -capsule.half_length, capsule.half_length) * capsule.axis;
}

// The point of a's axis that is nearest a segment, which has a unit axis.
HWY_INLINE Vec3 nearest_to_segment(const Capsule& a, const Vec3& centre, const Vec3& axis,
                                   Real half_length) {
  const Vec3 across = cross(a.axis, axis);
  const Real on_line =
      dot(cross(centre - a.centre, axis), across) / max(dot(across, across), kTiny);
  const Vec3 guess = a.centre + clamp(on_line, -a.half_length, a.half_length) * a.axis;
  const Real along = clamp(dot(axis, guess - centre), -half_length, half_length);
  return nearest_on_axis(a, centre + along * axis);
}

template <class Found>
HWY_INLINE void capsule_capsule(const Capsule& a, const Capsule& b, float margin, Mask near,
                                Found& found) {
  // A sine of 1e-6, which is as parallel as floats can tell.
  constexpr float kParallel = 1e-12F;
  const Vec3 across = cross(a.axis, b.axis);
  const Mask is_parallel = near & (dot(across, across) < kParallel);
  const Vec3 on_a = nearest_to_segment(a, b.centre, b.axis, b.half_length);
  found(near & !is_parallel, touch_spheres(on_a, a.radius, nearest_on_axis(b, on_a), b.radius));
  if (!any(is_parallel)) return;

  // Side by side, they touch at the first two of their four ends that are close.
  Real count = 0;
  for (int end = 0; end < 4; ++end) {
    const Capsule& own = end < 2 ? a : b;
    const Vec3 tip = own.centre + (end % 2 == 0 ? own.half_length : -own.half_length) * own.axis;
    const Touch touch = end < 2 ? touch_spheres(tip, a.radius, nearest_on_axis(b, tip), b.radius)
                                : touch_spheres(nearest_on_axis(a, tip), a.radius, tip, b.radius);
    const Mask counts = is_parallel & (count < 2) & (touch.distance < margin);
    count += only(counts, 1);
    found(counts, touch);
  }
}

HWY_INLINE Touch touch_sphere_box(const Vec3& sphere, float radius, const Vec3& centre,
                                  const Axes& axes, const Float3& size) {
  const Vec3 p = unrotate(axes, sphere - centre);
  const Vec3 beyond{abs(p.x) - size[0], abs(p.y) - size[1], abs(p.z) - size[2]};
  const Real least_depth = max(beyond.x, max(beyond.y, beyond.z));
  const Mask by_x = equal(beyond.x, least_depth);
  const Mask by_y = equal(beyond.y, least_depth) & !by_x;
  const Vec3 outside{max(beyond.x, 0), max(beyond.y, 0), max(beyond.z, 0)};
  const Vec3 out = direction(outside, {only(by_x, 1), only(by_y, 1), only(!(by_x | by_y), 1)});
  const Vec3 normal = axes * Vec3{select(p.x > 0, -out.x, out.x), select(p.y > 0, -out.y, out.y),
                                  select(p.z > 0, -out.z, out.z)};
  const Real distance = norm(outside) + min(least_depth, 0) - radius;
  return {distance, sphere + (radius + 0.5F * distance) * normal, normal, {0, 0, 0}};
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
