// Finds every contact, and packs each lane's into as few slots as the busiest lane needs.
#if defined(TANDEM_SIMD_COLLISION_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_COLLISION_
#undef TANDEM_SIMD_COLLISION_
#else
#define TANDEM_SIMD_COLLISION_
#endif

#include "constraints-inl.hpp"
#include "terrain-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// Takes the contacts of one group of pairs. A lane's nth goes into the group's nth slot, so their
// order, and with it their sum, does not depend on the other lanes.
class ContactPacker {
 public:
  HWY_INLINE ContactPacker(State& s, const PairGroup& group)
      : s_(s), group_(group), first_slot_(s.contact_count), filled_(0) {}

  HWY_NOINLINE void add(int pair, Mask lanes, const Touch& touch) {
    Contact found;
    found.node = group_.node;
    found.other = group_.other;
    found.dimension = group_.dimension;
    found.pair = static_cast<float>(pair);
    found.cone_slope = 0;
    make_contact(s_, s_.mechanism.pairs[pair], touch, found);

    const Real place = filled_;
    filled_ += only(lanes, 1);
    for (int slot = 0; any(lanes); ++slot) {
      const Mask here = lanes & equal(place, static_cast<float>(slot));
      if (!any(here)) continue;
      lanes &= !here;
      if (first_slot_ + slot < s_.contact_count) {
        Contact& contact = s_.contacts[first_slot_ + slot];
        blend(here, found, contact, contact);
      } else {
        blend(here, found, kEmpty, open_slot());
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
    contact.dimension = group_.dimension;
    return contact;
  }

  static HWY_INLINE void blend(Mask m, const Contact& yes, const Contact& no, Contact& result) {
    result.pair = select(m, yes.pair, no.pair);
    result.point = select(m, yes.point, no.point);
    if (yes.other != 0) result.other_point = select(m, yes.other_point, no.other_point);
    result.weight = select(m, yes.weight, no.weight);
    result.cone_slope = select(m, yes.cone_slope, no.cone_slope);
    for (int i = 0; i < yes.dimension; ++i) {
      result.rows[i] = select(m, yes.rows[i], no.rows[i]);
      result.residual[i] = select(m, yes.residual[i], no.residual[i]);
    }
  }

  State& s_;
  const PairGroup& group_;
  int first_slot_;
  Real filled_;
};

HWY_INLINE Axes find_axes(const State& s, const Shape& shape) {
  const Axes& node = s.nodes[shape.node].axes;
  return {node * spread(shape.axes[0]), node * spread(shape.axes[1]), node * spread(shape.axes[2])};
}

HWY_INLINE Capsule as_capsule(const State& s, const Shape& shape, const Vec3& centre) {
  return {centre, s.nodes[shape.node].axes * spread(shape.axes[2]), shape.size[0],
          shape.type == mjGEOM_CAPSULE ? shape.size[1] : 0};
}

// `centre` is the second shape's, from the first's, as are the points that it finds.
template <class Found>
HWY_INLINE void collide_with_plane(const State& s, const Shape& plane, const Shape& shape,
                                   const Vec3& centre, Mask near, Found& found) {
  const Vec3 normal = spread(plane.axes[2]);
  switch (shape.type) {
    case mjGEOM_SPHERE:
      return found(near, touch_plane(normal, centre, shape.size[0]));
    case mjGEOM_CAPSULE:
      return plane_capsule(normal, as_capsule(s, shape, centre), near, found);
    case mjGEOM_CYLINDER:
      return plane_cylinder(normal, centre, find_axes(s, shape), shape.size, near, found);
    default:
      return plane_box(normal, centre, find_axes(s, shape), shape.size, near, found);
  }
}

HWY_NOINLINE inline void collide(State& s, int node, int index, Mask near, ContactPacker& packer) {
  const Pair& pair = s.mechanism.pairs[index];
  const Shape& first = s.mechanism.shapes[pair.first];
  const Shape& second = s.mechanism.shapes[pair.second];
  const Vec3 centre = s.centres[pair.second] - s.centres[pair.first];
  const auto found = [&](Mask lanes, Touch touch) HWY_ATTR {
    lanes &= touch.distance < pair.margin;
    if (!any(lanes)) return;
    touch.point = touch.point + (s.centres[pair.first] - s.nodes[node].origin);
    if (first.node == node) touch.normal = -touch.normal;
    packer.add(index, lanes, touch);
  };

  const Vec3 origin{0, 0, 0};
  if (first.type == mjGEOM_PLANE) {
    collide_with_plane(s, first, second, centre, near, found);
  } else if (first.type == mjGEOM_HFIELD) {
    const Axes field = find_axes(s, first);
    const auto found_in_field = [&](Mask lanes, const Touch& touch) HWY_ATTR {
      found(lanes, {touch.distance, field * touch.point, field * touch.normal, touch.tangent});
    };
    Capsule capsule = as_capsule(s, second, unrotate(field, centre));
    capsule.axis = unrotate(field, capsule.axis);
    terrain_capsule(s.mechanism.terrains[first.terrain], capsule, pair.margin, near,
                    found_in_field);
  } else if (second.type == mjGEOM_BOX) {
    found(near, touch_sphere_box(origin, first.size[0], centre, find_axes(s, second), second.size));
  } else if (first.type == mjGEOM_SPHERE) {
    const Vec3 nearest = nearest_on_axis(as_capsule(s, second, centre), origin);
    found(near, touch_spheres(origin, first.size[0], nearest, second.size[0]));
  } else {
    capsule_capsule(as_capsule(s, first, origin), as_capsule(s, second, centre), pair.margin, near,
                    found);
  }
}

HWY_INLINE Mask are_within(const Vec3& a, const Vec3& b, float distance) {
  return dot(a - b, a - b) <= distance * distance;
}

HWY_INLINE Mask is_near(const State& s, const Pair& pair) {
  const Shape& first = s.mechanism.shapes[pair.first];
  const float reach = s.mechanism.shapes[pair.second].reach + pair.margin;
  const Vec3& a = s.centres[pair.first];
  const Vec3& b = s.centres[pair.second];
  if (first.type == mjGEOM_PLANE) return dot(b - a, spread(first.axes[2])) <= reach;
  return are_within(a, b, first.reach + reach);
}

inline void find_contacts(State& s) {
  const Mechanism& mechanism = s.mechanism;
  for (size_t i = 0; i < s.centres.size(); ++i) {
    const NodeState& node = s.nodes[mechanism.shapes[i].node];
    s.centres[i] = node.origin + node.axes * spread(mechanism.shapes[i].centre);
  }
  if (!mechanism.groups.empty() && mechanism.groups.back().other != 0) {
    for (int i = 1; i < s.node_count(); ++i) {
      s.bounds[i] = s.nodes[i].origin + s.nodes[i].axes * spread(mechanism.nodes[i].bound.centre);
    }
  }

  s.contact_count = s.world_contact_count = 0;
  for (const PairGroup& group : mechanism.groups) {
    Mask lanes = s.live;
    if (group.other != 0) {
      lanes &= are_within(
          s.bounds[group.node], s.bounds[group.other],
          mechanism.nodes[group.node].bound.radius + mechanism.nodes[group.other].bound.radius);
      if (!any(lanes)) continue;
    }
    ContactPacker packer(s, group);
    for (int pair = group.first_pair; pair < group.end_pair; ++pair) {
      const Mask near = lanes & is_near(s, mechanism.pairs[pair]);
      if (any(near)) collide(s, group.node, pair, near, packer);
    }
    if (group.other == 0) s.world_contact_count = s.contact_count;
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
