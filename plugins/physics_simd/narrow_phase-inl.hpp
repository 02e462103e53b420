// The narrow phase: chooses the routine for a pair of shapes.
#if defined(TANDEM_SIMD_NARROW_PHASE_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_NARROW_PHASE_
#undef TANDEM_SIMD_NARROW_PHASE_
#else
#define TANDEM_SIMD_NARROW_PHASE_
#endif

#include "contact_packer-inl.hpp"
#include "convex-inl.hpp"
#include "height_field-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// Takes a pair's candidate contacts, with their points relative to the first shape's centre.
class PairContacts {
 public:
  HWY_INLINE PairContacts(const State& s, int index, ContactPacker& packer)
      : packer_(packer),
        index_(index),
        pair_(s.mechanism.pairs[index]),
        is_first_node_(s.mechanism.shapes[pair_.first].frame == packer.node()),
        offset_(s.shape_centres[pair_.first] - s.nodes[packer.node()].origin) {}

  HWY_INLINE void operator()(Mask lanes, const ContactGeometry& geometry) const {
    lanes &= geometry.distance < pair_.margin;
    if (!any(lanes)) return;
    packer_.add(index_, lanes,
                {geometry.distance, geometry.point + offset_,
                 is_first_node_ ? -geometry.normal : geometry.normal, geometry.tangent});
  }

 private:
  ContactPacker& packer_;
  int index_;
  const Pair& pair_;
  bool is_first_node_;
  Vec3 offset_;
};

HWY_INLINE Mat3 shape_rotation(const State& s, const Shape& shape) {
  return s.nodes[shape.frame].rotation * broadcast(shape.axes);
}

HWY_INLINE Vec3 shape_z_axis(const State& s, const Shape& shape) {
  const Vec3 axis = broadcast(shape.axes[2]);
  return shape.frame == 0 ? axis : s.nodes[shape.frame].rotation * axis;
}

HWY_INLINE Capsule as_capsule(const Shape& shape, const Vec3& centre, const Vec3& axis) {
  return {centre, axis, shape.size[0], shape.type == mjGEOM_CAPSULE ? shape.size[1] : 0};
}

// The plane goes through the origin. `rotation()` gives the shape's, if it is needed.
template <class Rotation, class Emit>
HWY_INLINE void collide_with_plane(const Mechanism& mechanism, const Pair& pair, const Vec3& normal,
                                   const Vec3& centre, Rotation rotation, Mask candidates,
                                   Emit& emit) {
  const Shape& shape = mechanism.shapes[pair.second];
  switch (shape.type) {
    case mjGEOM_SPHERE:
      return emit(candidates, plane_sphere(normal, centre, shape.size[0]));
    case mjGEOM_CAPSULE:
      return plane_capsule(normal, as_capsule(shape, centre, rotation().z), candidates, emit);
    case mjGEOM_ELLIPSOID:
      return emit(candidates, plane_ellipsoid(normal, centre, rotation(), shape.size));
    case mjGEOM_CYLINDER:
      return plane_cylinder(normal, centre, rotation(), shape.size, candidates, emit);
    case mjGEOM_BOX:
      return plane_box(normal, centre, rotation(), shape.size, candidates, emit);
    default:
      return plane_hull(normal, {centre, rotation()}, shape, mechanism.hulls[shape.data],
                        pair.margin, candidates, emit);
  }
}

// A height field and a shape, in the field's frame. A face of the field acts as its plane does, at
// the points that are over it, so level ground is the same as a plane.
class FieldCollision {
 public:
  HWY_INLINE FieldCollision(const State& s, const Pair& pair, const PairContacts& contacts)
      : mechanism_(s.mechanism),
        pair_(pair),
        shape_(mechanism_.shapes[pair.second]),
        field_(mechanism_.height_fields[mechanism_.shapes[pair.first].data]),
        contacts_(contacts),
        rotation_(shape_rotation(s, mechanism_.shapes[pair.first])),
        pose_{mul_transposed(rotation_, s.shape_centres[pair.second] - s.shape_centres[pair.first]),
              mul_transposed(rotation_, shape_rotation(s, shape_))} {}

  HWY_NOINLINE void collide(Mask candidates, ConvexCollider& convex) const {
    const bool is_round = shape_.type <= mjGEOM_CAPSULE;
    const Capsule capsule = as_capsule(shape_, pose_.centre, pose_.rotation.z);
    const OrientedBox box = bounding_box(shape_, pose_);
    const Vec3 half_extent =
        is_round ? capsule.half_length * abs(capsule.axis) +
                       (capsule.radius + pair_.margin) * Vec3{1, 1, 1}
                 : Mat3{abs(box.axes.x), abs(box.axes.y), abs(box.axes.z)} * box.size +
                       pair_.margin * Vec3{1, 1, 1};
    candidates &= (box.centre.z - half_extent.z <= field_.top) &
                  (box.centre.z + half_extent.z >= field_.bottom);
    const Mask is_under = candidates & (pose_.centre.z < field_.bottom);
    if (any(is_under)) collide_with_face({0, 0, field_.bottom}, {0, 0, -1}, nullptr, is_under);

    Mask may_touch_ridge = from_bits(0);
    for_each_prism(
        field_, box.centre, half_extent, candidates & !is_under,
        [&](Mask lanes, const CellPrism& cell) HWY_ATTR {
          if (is_round)
            return prism_capsule_contact(field_, cell, capsule, pair_.margin, lanes, *this);
          may_touch_ridge |= collide_with_face(cell.prism[0], top_normal(cell.prism), &cell, lanes);
        });
    if (any(may_touch_ridge)) convex.collide_with_ridges(pair_, pose_, may_touch_ridge, *this);
  }

  HWY_INLINE void operator()(Mask lanes, const ContactGeometry& geometry) const {
    if (!any(lanes)) return;
    contacts_(lanes, {geometry.distance, rotation_ * geometry.point, rotation_ * geometry.normal,
                      rotation_ * geometry.tangent});
  }

 private:
  // The top of a prism, or with none the field's underside. Returns the lanes that touch its plane.
  HWY_NOINLINE Mask collide_with_face(const Vec3& origin, const Vec3& normal, const CellPrism* cell,
                                      Mask candidates) const {
    // Points are measured from the foot of the shape's centre, and not from `origin`. Coplanar
    // prisms then round them alike, and agree on which has each.
    const Real height = dot(pose_.centre - origin, normal);
    const Vec3 foot = pose_.centre - height * normal;
    Mask touches = from_bits(0);
    const auto emit = [&](Mask lanes, const ContactGeometry& geometry) HWY_ATTR {
      lanes &= geometry.distance < pair_.margin;
      if (!any(lanes)) return;
      touches |= lanes;
      const Vec3 point = foot + geometry.point;
      // A point that is nearer to the field's side than to this face came in through the side.
      const Real from_side = min(field_.half_x - abs(point.x), field_.half_y - abs(point.y));
      lanes &= from_side >= max(-geometry.distance, 0);
      if (cell != nullptr) lanes &= is_over(*cell, point + 0.5F * geometry.distance * normal);
      (*this)(lanes, {geometry.distance, point, normal, geometry.tangent});
    };
    const auto rotation = [&]() HWY_ATTR { return pose_.rotation; };
    collide_with_plane(mechanism_, pair_, normal, height * normal, rotation, candidates, emit);
    return touches;
  }

  const Mechanism& mechanism_;
  const Pair& pair_;
  const Shape& shape_;
  const HeightField& field_;
  const PairContacts& contacts_;
  Mat3 rotation_;
  Pose pose_;
};

// The pairs of solids other than spheres and capsules with each other.
HWY_NOINLINE inline void collide_solids(const State& s, int index, Mask candidates,
                                        const PairContacts& emit, ConvexCollider& convex) {
  const Pair& pair = s.mechanism.pairs[index];
  const Shape& first = s.mechanism.shapes[pair.first];
  const Shape& second = s.mechanism.shapes[pair.second];
  const Vec3 origin{0, 0, 0};
  const Pose b{s.shape_centres[pair.second] - s.shape_centres[pair.first],
               shape_rotation(s, second)};
  if (first.type == mjGEOM_SPHERE && second.type == mjGEOM_BOX) {
    return emit(candidates, sphere_box(origin, first.size[0], b, second.size));
  }
  if (first.type == mjGEOM_SPHERE && second.type == mjGEOM_CYLINDER) {
    return emit(candidates, sphere_cylinder(first.size[0], b.centre, b.rotation, second.size));
  }
  if (first.type == mjGEOM_BOX && second.type == mjGEOM_BOX) {
    return box_box({origin, shape_rotation(s, first), broadcast(first.size)},
                   {b.centre, b.rotation, broadcast(second.size)}, pair.margin, candidates, emit);
  }
  if (first.type == mjGEOM_CAPSULE && second.type == mjGEOM_BOX) {
    candidates = capsule_box(as_capsule(first, origin, shape_z_axis(s, first)), b, second.size,
                             pair.margin, candidates, emit);
  }
  if (any(candidates))
    convex.collide(index, {origin, shape_rotation(s, first)}, b, candidates, emit);
}

HWY_NOINLINE inline void narrow_phase(const State& s, int index, Mask candidates,
                                      ContactPacker& packer, ConvexCollider& convex) {
  const Pair& pair = s.mechanism.pairs[index];
  const Shape& first = s.mechanism.shapes[pair.first];
  const Shape& second = s.mechanism.shapes[pair.second];
  const Vec3 centre = s.shape_centres[pair.second] - s.shape_centres[pair.first];
  const PairContacts emit(s, index, packer);
  if (first.type == mjGEOM_PLANE) {
    const auto rotation = [&]() HWY_ATTR { return shape_rotation(s, second); };
    collide_with_plane(s.mechanism, pair, shape_z_axis(s, first), centre, rotation, candidates,
                       emit);
  } else if (first.type == mjGEOM_HFIELD) {
    FieldCollision(s, pair, emit).collide(candidates, convex);
  } else if (second.type > mjGEOM_CAPSULE) {
    collide_solids(s, index, candidates, emit, convex);
  } else if (const Capsule b = as_capsule(second, centre, shape_z_axis(s, second));
             first.type == mjGEOM_SPHERE) {
    emit(candidates,
         sphere_sphere({0, 0, 0}, first.size[0], closest_on_axis(b, {0, 0, 0}), b.radius));
  } else {
    capsule_capsule(as_capsule(first, {0, 0, 0}, shape_z_axis(s, first)), b, pair.margin,
                    candidates, emit);
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
