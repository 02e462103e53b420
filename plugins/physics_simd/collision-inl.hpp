// Collision detection: a bounding-sphere broad phase, then the narrow phase. Contacts are packed
// into as few slots as the lane with the most contacts needs.
#if defined(TANDEM_SIMD_COLLISION_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_COLLISION_
#undef TANDEM_SIMD_COLLISION_
#else
#define TANDEM_SIMD_COLLISION_
#endif

#include "constraints-inl.hpp"
#include "height_field-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// Collects the contacts of one PairGroup. A lane's nth contact goes into the group's nth slot, so
// the order of summation does not depend on the other lanes.
class ContactPacker {
 public:
  HWY_INLINE ContactPacker(State& s, const PairGroup& group)
      : s_(s), group_(group), first_slot_(s.contact_count), counts_(0) {}

  HWY_NOINLINE void add(int pair, Mask lanes, const ContactGeometry& geometry) {
    Contact candidate;
    candidate.node = group_.node;
    candidate.other = group_.other;
    candidate.condim = group_.condim;
    candidate.pair = static_cast<float>(pair);
    candidate.mu = 0;
    make_contact(s_, s_.mechanism.pairs[pair], geometry, candidate);

    const Real lane_slot = counts_;
    counts_ += zero_unless(lanes, 1);
    for (int slot = 0; any(lanes); ++slot) {
      const Mask in_slot = lanes & equal(lane_slot, static_cast<float>(slot));
      if (!any(in_slot)) continue;
      lanes &= !in_slot;
      if (first_slot_ + slot < s_.contact_count) {
        Contact& contact = s_.contacts[first_slot_ + slot];
        blend(in_slot, candidate, contact, contact);
      } else {
        blend(in_slot, candidate, kEmpty, open_slot());
      }
    }
  }

 private:
  static inline const Contact kEmpty{};

  Contact& open_slot() {
    if (s_.contact_count == std::ssize(s_.contacts)) s_.contacts.emplace_back();
    Contact& contact = s_.contacts[s_.contact_count++];
    contact.node = group_.node;
    contact.other = group_.other;
    contact.condim = group_.condim;
    return contact;
  }

  static HWY_INLINE void blend(Mask m, const Contact& if_true, const Contact& if_false,
                               Contact& result) {
    result.pair = select(m, if_true.pair, if_false.pair);
    result.point = select(m, if_true.point, if_false.point);
    if (if_true.other != 0) {
      result.other_point = select(m, if_true.other_point, if_false.other_point);
    }
    result.weight = select(m, if_true.weight, if_false.weight);
    result.mu = select(m, if_true.mu, if_false.mu);
    for (int i = 0; i < if_true.condim; ++i) {
      result.jacobian[i] = select(m, if_true.jacobian[i], if_false.jacobian[i]);
      result.residual[i] = select(m, if_true.residual[i], if_false.residual[i]);
    }
  }

  State& s_;
  const PairGroup& group_;
  int first_slot_;
  Real counts_;
};

HWY_INLINE Mat3 shape_rotation(const State& s, const Shape& shape) {
  const Mat3& node = s.nodes[shape.node].rotation;
  return {node * broadcast(shape.axes[0]), node * broadcast(shape.axes[1]),
          node * broadcast(shape.axes[2])};
}

HWY_INLINE Capsule as_capsule(const State& s, const Shape& shape, const Vec3& centre) {
  return {centre, s.nodes[shape.node].rotation * broadcast(shape.axes[2]), shape.size[0],
          shape.type == mjGEOM_CAPSULE ? shape.size[1] : 0};
}

// `centre` and the contact points are relative to the plane's centre.
template <class Emit>
HWY_INLINE void collide_with_plane(const State& s, const Shape& plane, const Shape& shape,
                                   const Vec3& centre, Mask candidates, Emit& emit) {
  const Vec3 normal = broadcast(plane.axes[2]);
  switch (shape.type) {
    case mjGEOM_SPHERE:
      return emit(candidates, plane_sphere(normal, centre, shape.size[0]));
    case mjGEOM_CAPSULE:
      return plane_capsule(normal, as_capsule(s, shape, centre), candidates, emit);
    case mjGEOM_CYLINDER:
      return plane_cylinder(normal, centre, shape_rotation(s, shape), shape.size, candidates, emit);
    default:
      return plane_box(normal, centre, shape_rotation(s, shape), shape.size, candidates, emit);
  }
}

HWY_NOINLINE inline void narrow_phase(State& s, int node, int index, Mask candidates,
                                      ContactPacker& packer) {
  const Pair& pair = s.mechanism.pairs[index];
  const Shape& first = s.mechanism.shapes[pair.first];
  const Shape& second = s.mechanism.shapes[pair.second];
  const Vec3 centre = s.shape_centres[pair.second] - s.shape_centres[pair.first];
  const auto emit = [&](Mask lanes, ContactGeometry geometry) HWY_ATTR {
    lanes &= geometry.distance < pair.margin;
    if (!any(lanes)) return;
    geometry.point = geometry.point + (s.shape_centres[pair.first] - s.nodes[node].origin);
    if (first.node == node) geometry.normal = -geometry.normal;
    packer.add(index, lanes, geometry);
  };

  const Vec3 origin{0, 0, 0};
  if (first.type == mjGEOM_PLANE) {
    collide_with_plane(s, first, second, centre, candidates, emit);
  } else if (first.type == mjGEOM_HFIELD) {
    const Mat3 field_rotation = shape_rotation(s, first);
    const auto emit_from_field = [&](Mask lanes, const ContactGeometry& geometry) HWY_ATTR {
      emit(lanes, {geometry.distance, field_rotation * geometry.point,
                   field_rotation * geometry.normal, geometry.tangent});
    };
    Capsule capsule = as_capsule(s, second, mul_transposed(field_rotation, centre));
    capsule.axis = mul_transposed(field_rotation, capsule.axis);
    height_field_capsule(s.mechanism.height_fields[first.height_field], capsule, pair.margin,
                         candidates, emit_from_field);
  } else if (second.type == mjGEOM_BOX) {
    emit(candidates,
         sphere_box(origin, first.size[0], centre, shape_rotation(s, second), second.size));
  } else if (first.type == mjGEOM_SPHERE) {
    const Vec3 closest = closest_on_axis(as_capsule(s, second, centre), origin);
    emit(candidates, sphere_sphere(origin, first.size[0], closest, second.size[0]));
  } else {
    capsule_capsule(as_capsule(s, first, origin), as_capsule(s, second, centre), pair.margin,
                    candidates, emit);
  }
}

HWY_INLINE Mask are_within(const Vec3& a, const Vec3& b, float distance) {
  return dot(a - b, a - b) <= distance * distance;
}

HWY_INLINE Mask broad_phase(const State& s, const Pair& pair) {
  const Shape& first = s.mechanism.shapes[pair.first];
  const float radius = s.mechanism.shapes[pair.second].bounding_radius + pair.margin;
  const Vec3& a = s.shape_centres[pair.first];
  const Vec3& b = s.shape_centres[pair.second];
  if (first.type == mjGEOM_PLANE) return dot(b - a, broadcast(first.axes[2])) <= radius;
  return are_within(a, b, first.bounding_radius + radius);
}

inline void detect_collisions(State& s) {
  const Mechanism& mechanism = s.mechanism;
  for (size_t i = 0; i < s.shape_centres.size(); ++i) {
    const NodeState& node = s.nodes[mechanism.shapes[i].node];
    s.shape_centres[i] = node.origin + node.rotation * broadcast(mechanism.shapes[i].centre);
  }
  if (!mechanism.groups.empty() && mechanism.groups.back().other != 0) {
    for (int i = 1; i < s.node_count(); ++i) {
      s.bounding_centres[i] =
          s.nodes[i].origin +
          s.nodes[i].rotation * broadcast(mechanism.nodes[i].bounding_sphere.centre);
    }
  }

  s.contact_count = s.world_contact_count = 0;
  for (const PairGroup& group : mechanism.groups) {
    Mask lanes = s.live;
    if (group.other != 0) {
      lanes &= are_within(s.bounding_centres[group.node], s.bounding_centres[group.other],
                          mechanism.nodes[group.node].bounding_sphere.radius +
                              mechanism.nodes[group.other].bounding_sphere.radius);
      if (!any(lanes)) continue;
    }
    ContactPacker packer(s, group);
    for (int pair = group.first_pair; pair < group.end_pair; ++pair) {
      const Mask candidates = lanes & broad_phase(s, mechanism.pairs[pair]);
      if (any(candidates)) narrow_phase(s, group.node, pair, candidates, packer);
    }
    if (group.other == 0) s.world_contact_count = s.contact_count;
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
