// Collision of a box with a sphere, a capsule or a box.
#if defined(TANDEM_SIMD_BOXES_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_BOXES_
#undef TANDEM_SIMD_BOXES_
#else
#define TANDEM_SIMD_BOXES_
#endif

#include "primitives-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

struct BoxDistance {
  Real distance;  // negative inside
  Vec3 normal;    // outward
};

// Of a point in the box's frame.
HWY_INLINE BoxDistance box_distance(const Vec3& p, const Float3& size) {
  const Vec3 from_face = abs(p) - broadcast(size);
  const Real from_nearest = max(from_face.x, max(from_face.y, from_face.z));
  const Mask is_x_face = equal(from_face.x, from_nearest);
  const Mask is_y_face = equal(from_face.y, from_nearest) & !is_x_face;
  const Vec3 outside{max(from_face.x, 0), max(from_face.y, 0), max(from_face.z, 0)};
  const Vec3 normal = normalised_or(outside, {zero_unless(is_x_face, 1), zero_unless(is_y_face, 1),
                                              zero_unless(!(is_x_face | is_y_face), 1)});
  return {norm(outside) + min(from_nearest, 0),
          {with_sign_of(normal.x, p.x), with_sign_of(normal.y, p.y), with_sign_of(normal.z, p.z)}};
}

HWY_INLINE ContactGeometry sphere_box(const Vec3& sphere, float radius, const Pose& box,
                                      const Float3& size) {
  const auto [from_centre, outward] =
      box_distance(mul_transposed(box.rotation, sphere - box.centre), size);
  const Vec3 normal = -(box.rotation * outward);
  const Real distance = from_centre - radius;
  return {distance, sphere + (radius + 0.5F * distance) * normal, normal, {0, 0, 0}};
}

// Keeps the sign, and bounds the size.
HWY_INLINE Real safe_inverse(Real value) {
  constexpr float kSmallest = 1e-9F;
  return 1 / with_sign_of(max(abs(value), kSmallest), value);
}

// The t in [-half_length, half_length] for which p + t * axis is closest to a box. `crosses` gets
// the lanes in which that segment enters the box.
//
// Half the squared distance has the derivative axis . (x - clamp(x)). That rises with t, and is
// linear between the values at which x crosses a face's plane.
HWY_INLINE Real closest_to_box(const Vec3& p, const Vec3& axis, float half_length,
                               const Float3& size, Mask& crosses) {
  const auto slope = [&](Real t) HWY_ATTR {
    const Vec3 x = p + t * axis;
    return dot(axis, x - Vec3{clamp(x.x, -size[0], size[0]), clamp(x.y, -size[1], size[1]),
                              clamp(x.z, -size[2], size[2])});
  };
  Real low = -half_length, high = half_length;
  Real low_slope = slope(low), high_slope = slope(high);
  Real entry = low, exit = high;  // of the part that is inside the box
  const auto split_at_faces = [&](Real position, Real rate, float half_size) HWY_ATTR {
    const Real inverse = safe_inverse(rate);
    const Real middle = -position * inverse;
    const Real half_span = half_size * abs(inverse);
    entry = max(entry, middle - half_span);
    exit = min(exit, middle + half_span);
    for (const Real t : {middle - half_span, middle + half_span}) {
      const Real value = slope(t);
      const Mask is_between = (t > low) & (t < high);
      const Mask is_low = is_between & (value < 0);
      const Mask is_high = is_between & (value >= 0);
      low = select(is_low, t, low);
      low_slope = select(is_low, value, low_slope);
      high = select(is_high, t, high);
      high_slope = select(is_high, value, high_slope);
    }
  };
  split_at_faces(p.x, axis.x, size[0]);
  split_at_faces(p.y, axis.y, size[1]);
  split_at_faces(p.z, axis.z, size[2]);
  crosses = entry < exit;
  return low + (high - low) * clamp(-low_slope / max(high_slope - low_slope, kTiny), 0, 1);
}

// Two spheres of the capsule: the closest, and the furthest from it that is over the same face.
// Returns the lanes that this leaves out, since the capsule's axis is inside the box.
template <class Emit>
HWY_INLINE Mask capsule_box(const Capsule& capsule, const Pose& box, const Float3& size,
                            float margin, Mask candidates, Emit& emit) {
  const Vec3 p = mul_transposed(box.rotation, capsule.centre - box.centre);
  const Vec3 axis = mul_transposed(box.rotation, capsule.axis);
  const Vec3 gap = abs(p) - capsule.half_length * abs(axis) - broadcast(size);
  candidates &= max(gap.x, max(gap.y, gap.z)) < capsule.radius + margin;
  if (!any(candidates)) return candidates;
  Mask is_deep = candidates;
  const Real first = closest_to_box(p, axis, capsule.half_length, size, is_deep);
  is_deep &= candidates;
  const Vec3 x = p + first * axis;
  const BoxDistance closest = box_distance(x, size);
  candidates &= (closest.distance < capsule.radius + margin) & !is_deep;
  if (!any(candidates)) return is_deep;
  emit(candidates, sphere_box(capsule.centre + first * capsule.axis, capsule.radius, box, size));

  // A capsule that is nearly parallel to a side follows it, even from just outside.
  constexpr float kParallel = 0.1F;
  const Vec3 normal = abs(closest.normal);
  const Real largest = max(normal.x, max(normal.y, normal.z));
  Real ahead = capsule.half_length - first, behind = capsule.half_length + first;
  const auto stop_at_sides = [&](Real position, Real rate, float half_size,
                                 Real normal_part) HWY_ATTR {
    const Mask stops = (normal_part < largest) & !((normal_part > 0) & (abs(rate) < kParallel));
    const Real along = with_sign_of(clamp(position, -half_size, half_size), rate);
    const Real inverse = abs(safe_inverse(rate));
    ahead = select(stops, min(ahead, (half_size - along) * inverse), ahead);
    behind = select(stops, min(behind, (half_size + along) * inverse), behind);
  };
  stop_at_sides(x.x, axis.x, size[0], normal.x);
  stop_at_sides(x.y, axis.y, size[1], normal.y);
  stop_at_sides(x.z, axis.z, size[2], normal.z);
  const Real second = first + select(ahead > behind, ahead, -behind);
  emit(candidates & (max(ahead, behind) > 1e-4F * capsule.half_length),
       sphere_box(capsule.centre + second * capsule.axis, capsule.radius, box, size));
  return is_deep;
}

// A box whose size may differ between lanes.
struct OrientedBox {
  Vec3 centre;
  Mat3 axes;
  Vec3 size;

  // The same box with its axes permuted cyclically, so that axis 0, 1 or 2 comes last.
  HWY_INLINE OrientedBox with_last_axis(Real axis) const {
    const Mask is_x = axis < 0.5F;
    const Mask is_y = axis < 1.5F;
    const auto pick = [&](const auto& x, const auto& y, const auto& z)
                          HWY_ATTR { return select(is_x, x, select(is_y, y, z)); };
    return {
        centre,
        {pick(axes.y, axes.z, axes.x), pick(axes.z, axes.x, axes.y), pick(axes.x, axes.y, axes.z)},
        {pick(size.y, size.z, size.x), pick(size.z, size.x, size.y), pick(size.x, size.y, size.z)}};
  }
};

HWY_INLINE OrientedBox select(Mask m, const OrientedBox& a, const OrientedBox& b) {
  return {
      select(m, a.centre, b.centre),
      {select(m, a.axes.x, b.axes.x), select(m, a.axes.y, b.axes.y), select(m, a.axes.z, b.axes.z)},
      select(m, a.size, b.size)};
}

// The separating-axis test: the best of the axes tried so far.
struct SeparatingAxis {
  HWY_INLINE SeparatingAxis() : separation(-1e30F), index(0) {}

  HWY_INLINE void consider(Real candidate, int candidate_index) {
    index = select(candidate > separation, static_cast<float>(candidate_index), index);
    separation = max(separation, candidate);
  }

  Real separation, index;
};

// Of the faces' normals: 0 to 2 are those of a, and 3 to 5 those of b. `r` is b's axes in a's.
HWY_INLINE SeparatingAxis best_face_axis(const OrientedBox& a, const OrientedBox& b,
                                         const Mat3& r) {
  const Mat3 spans{abs(r.x), abs(r.y), abs(r.z)};
  const Vec3 offset = b.centre - a.centre;
  const Vec3 along_a = abs(mul_transposed(a.axes, offset)) - a.size - spans * b.size;
  const Vec3 along_b = abs(mul_transposed(b.axes, offset)) - b.size - mul_transposed(spans, a.size);
  SeparatingAxis best;
  int index = 0;
  for (const Real gap : {along_a.x, along_a.y, along_a.z, along_b.x, along_b.y, along_b.z}) {
    best.consider(gap, index++);
  }
  return best;
}

// Of the cross products of a's axis i and b's axis j, with the index 3 i + j.
HWY_INLINE SeparatingAxis best_edge_axis(const OrientedBox& a, const OrientedBox& b,
                                         const Mat3& r) {
  // The squared sine below which a cross product is mostly rounding. A face's normal stands for it.
  constexpr float kParallel = 1e-6F;
  const auto components = [](const Vec3& v) HWY_ATTR { return std::array{v.x, v.y, v.z}; };
  const std::array columns{components(r.x), components(r.y), components(r.z)};
  const auto offset = components(mul_transposed(a.axes, b.centre - a.centre));
  const auto a_size = components(a.size);
  const auto b_size = components(b.size);
  SeparatingAxis best;
  for (int i = 0; i < 3; ++i) {
    const int u = (i + 1) % 3, v = (i + 2) % 3;
    for (int j = 0; j < 3; ++j) {
      const Real axis_u = -columns[j][v], axis_v = columns[j][u];
      const auto along = [&](const std::array<Real, 3>& vector)
                             HWY_ATTR { return abs(axis_u * vector[u] + axis_v * vector[v]); };
      Real gap = along(offset) - a_size[u] * abs(axis_u) - a_size[v] * abs(axis_v);
      for (const int k : {(j + 1) % 3, (j + 2) % 3}) gap -= b_size[k] * along(columns[k]);
      const Real squared = axis_u * axis_u + axis_v * axis_v;
      best.consider(select(squared > kParallel, gap / sqrt(squared), -1e30F), 3 * i + j);
    }
  }
  return best;
}

// The contact between an edge of each box, along their last axes.
HWY_INLINE ContactGeometry edge_contact(const OrientedBox& a, const OrientedBox& b) {
  Vec3 normal = normalised_or(cross(a.axes.z, b.axes.z), {0, 0, 1});
  normal = with_sign_of(1, dot(normal, b.centre - a.centre)) * normal;
  const auto to_edge = [&](const OrientedBox& box) HWY_ATTR {
    return with_sign_of(box.size.x, dot(box.axes.x, normal)) * box.axes.x +
           with_sign_of(box.size.y, dot(box.axes.y, normal)) * box.axes.y;
  };
  const Vec3 a_middle = a.centre + to_edge(a);
  const Vec3 offset = b.centre - to_edge(b) - a_middle;
  const Real on_line =
      dot(cross(offset, b.axes.z), normal) * safe_inverse(dot(cross(a.axes.z, b.axes.z), normal));
  const Vec3 guess = clamp(on_line, -a.size.z, a.size.z) * a.axes.z;
  const Vec3 on_b = offset + clamp(dot(guess - offset, b.axes.z), -b.size.z, b.size.z) * b.axes.z;
  const Vec3 on_a = clamp(dot(on_b, a.axes.z), -a.size.z, a.size.z) * a.axes.z;
  return {dot(offset, normal), a_middle + 0.5F * (on_a + on_b), normal, {0, 0, 0}};
}

// The vertices of the part of the parallelogram centre +- u +- v that lies over the rectangle
// |x| <= half_x, |y| <= half_y. Calls `add(lanes, vertex)` for each of 12 candidates.
template <class Add>
HWY_INLINE void clip_to_rectangle(const Vec3& centre, const Vec3& u, const Vec3& v, Real half_x,
                                  Real half_y, Add add) {
  const std::array corners{u + v, v - u, -u - v, u - v};
  const Real inverse_area = safe_inverse(u.x * v.y - u.y * v.x);
  for (int i = 0; i < 4; ++i) {
    const Vec3 start = centre + corners[i];
    const Vec3 edge = corners[(i + 1) % 4] - corners[i];
    const Real inverse_x = safe_inverse(edge.x), inverse_y = safe_inverse(edge.y);
    const Real bound_x = with_sign_of(half_x, edge.x), bound_y = with_sign_of(half_y, edge.y);
    const Real entry =
        max(max((-bound_x - start.x) * inverse_x, (-bound_y - start.y) * inverse_y), 0);
    const Real exit = min(min((bound_x - start.x) * inverse_x, (bound_y - start.y) * inverse_y), 1);
    add(entry < exit, start + entry * edge);
    add((entry < exit) & (exit < 1), start + exit * edge);

    const Real x = (i % 2 == 0 ? half_x : -half_x) - centre.x;
    const Real y = (i < 2 ? half_y : -half_y) - centre.y;
    const Real along_u = (x * v.y - y * v.x) * inverse_area;
    const Real along_v = (u.x * y - u.y * x) * inverse_area;
    add((abs(along_u) < 1) & (abs(along_v) < 1), centre + along_u * u + along_v * v);
  }
}

// The reference face is across the last axis of `reference`. The most opposed face of `incident` is
// clipped to it. `sign` is 1 if the reference is the first box, and otherwise -1.
template <class Emit>
HWY_INLINE void face_contacts(const OrientedBox& reference, const OrientedBox& incident, Real sign,
                              float margin, Mask lanes, Emit& emit) {
  // Sides that coincide up to rounding do not cut each other.
  constexpr float kEnlargement = 1 + 2e-5F;
  const Vec3 offset = incident.centre - reference.centre;
  const Vec3 up = with_sign_of(1, dot(offset, reference.axes.z)) * reference.axes.z;
  const Mat3 axes{reference.axes.x, reference.axes.y, up};
  const Vec3 alignment = abs(mul_transposed(incident.axes, up));
  const OrientedBox box = incident.with_last_axis(select(
      alignment.z > max(alignment.x, alignment.y), 2, zero_unless(alignment.y > alignment.x, 1)));
  const Vec3 to_face = with_sign_of(box.size.z, -dot(box.axes.z, up)) * box.axes.z;

  // Packed, so that only as many contacts are set up as the fullest lane has.
  std::array<Vec3, 12> vertices;
  int used = 0;
  Real count = 0;
  const auto add = [&](Mask is_vertex, const Vec3& vertex) HWY_ATTR {
    is_vertex &= lanes & (vertex.z < margin);
    if (!any(is_vertex)) return;
    vertices[used] = vertex;
    for (int i = 0; i < used; ++i) {
      vertices[i] = select(is_vertex & equal(count, static_cast<float>(i)), vertex, vertices[i]);
    }
    count += zero_unless(is_vertex, 1);
    used += any(count > static_cast<float>(used)) ? 1 : 0;
  };
  clip_to_rectangle(mul_transposed(axes, offset + to_face) - Vec3{0, 0, reference.size.z},
                    box.size.x * mul_transposed(axes, box.axes.x),
                    box.size.y * mul_transposed(axes, box.axes.y), kEnlargement * reference.size.x,
                    kEnlargement * reference.size.y, add);
  for (int i = 0; i < used; ++i) {
    const auto& [x, y, distance] = vertices[i];
    emit(count > static_cast<float>(i),
         {distance,
          reference.centre + axes * Vec3{x, y, reference.size.z + 0.5F * distance},
          sign * up,
          {0, 0, 0}});
  }
}

// Up to eight contacts on a face, or one between two edges.
template <class Emit>
HWY_INLINE void box_box(const OrientedBox& a, const OrientedBox& b, float margin, Mask candidates,
                        Emit& emit) {
  const Mat3 r = mul_transposed(a.axes, b.axes);
  const SeparatingAxis face = best_face_axis(a, b, r);
  candidates &= face.separation < margin;
  if (!any(candidates)) return;
  const SeparatingAxis edge = best_edge_axis(a, b, r);
  candidates &= edge.separation < margin;
  if (!any(candidates)) return;

  const Mask is_on_a = face.index < 3;
  const OrientedBox reference =
      select(is_on_a, a, b).with_last_axis(select(is_on_a, face.index, face.index - 3));
  const Real rounding = 2e-7F * dot(a.size + b.size, {1, 1, 1});
  Mask has_edge_contact = candidates & (edge.separation > face.separation + rounding);
  if (any(has_edge_contact)) {
    const Real a_axis = floor((edge.index + 0.5F) / 3);
    const ContactGeometry contact =
        edge_contact(a.with_last_axis(a_axis), b.with_last_axis(edge.index - 3 * a_axis));
    // As in MuJoCo, an edge axis within 8 degrees of the face's must be 5% shallower. Resting boxes
    // would otherwise flip between the two.
    has_edge_contact &=
        (abs(dot(contact.normal, reference.axes.z)) <= 0.99F) |
        (edge.separation > face.separation + 0.05F * abs(face.separation) + rounding);
    emit(has_edge_contact, contact);
    candidates &= !has_edge_contact;
    if (!any(candidates)) return;
  }
  face_contacts(reference, select(is_on_a, b, a), select(is_on_a, 1, -1), margin, candidates, emit);
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
