// Collision detection. The broad phase has three levels: the bounding spheres of two nodes, one
// node's sphere against a hierarchy of boxes over the other frame's shapes, and the spheres of two
// shapes. Each level is entered if any lane passes the one before.
#if defined(TANDEM_SIMD_COLLISION_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_COLLISION_
#undef TANDEM_SIMD_COLLISION_
#else
#define TANDEM_SIMD_COLLISION_
#endif

#include "narrow_phase-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

HWY_INLINE Mask are_within(const Vec3& a, const Vec3& b, float distance) {
  return dot(a - b, a - b) <= distance * distance;
}

HWY_INLINE Mask shapes_are_near(const State& s, const Pair& pair) {
  const Shape& first = s.mechanism.shapes[pair.first];
  const float radius = s.mechanism.shapes[pair.second].bounding_radius + pair.margin;
  const Vec3& a = s.shape_centres[pair.first];
  const Vec3& b = s.shape_centres[pair.second];
  if (first.type == mjGEOM_PLANE) return dot(b - a, shape_z_axis(s, first)) <= radius;
  return are_within(a, b, first.bounding_radius + radius);
}

HWY_INLINE Mask is_near_box(const BoundingBox& box, const Vec3& point, float distance) {
  const Vec3 gap = abs(point - broadcast(box.centre)) - broadcast(box.size);
  return are_within({max(gap.x, 0), max(gap.y, 0), max(gap.z, 0)}, {0, 0, 0}, distance);
}

class CollisionDetector {
 public:
  explicit CollisionDetector(State& s) : convex_(s.mechanism) {
    const Mechanism& mechanism = s.mechanism;
    for (int i = 0; i < std::ssize(mechanism.shapes); ++i) {
      s.shape_centres[i] = broadcast(mechanism.shapes[i].centre);
      if (mechanism.shapes[i].frame != 0) moving_shapes_.push_back(i);
    }
    for (const PairGroup& group : mechanism.groups) {
      uses_node_spheres_ |= group.other != 0 || group.first_box < group.end_box;
    }
  }

  void detect(State& s, bool is_first_substep) {
    const Mechanism& mechanism = s.mechanism;
    convex_.begin_substep(is_first_substep);
    for (const int i : moving_shapes_) {
      const NodeState& frame = s.nodes[mechanism.shapes[i].frame];
      s.shape_centres[i] = frame.origin + frame.rotation * broadcast(mechanism.shapes[i].centre);
    }
    for (int i = 1; uses_node_spheres_ && i < s.node_count(); ++i) {
      s.bounding_centres[i] =
          s.nodes[i].origin +
          s.nodes[i].rotation * broadcast(mechanism.nodes[i].bounding_sphere.centre);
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
      collide_pairs(s, group.first_pair, group.end_pair, lanes, packer);
      if (group.first_box < group.end_box) collide_boxes(s, group, lanes, packer);
      if (group.other == 0) s.world_contact_count = s.contact_count;
    }
  }

 private:
  HWY_INLINE void collide_pairs(const State& s, int first, int end, Mask lanes,
                                ContactPacker& packer) {
    for (int pair = first; pair < end; ++pair) {
      const Mask candidates = lanes & shapes_are_near(s, s.mechanism.pairs[pair]);
      if (any(candidates)) narrow_phase(s, pair, candidates, packer, convex_);
    }
  }

  HWY_INLINE void collide_boxes(const State& s, const PairGroup& group, Mask lanes,
                                ContactPacker& packer) {
    const NodeState& frame = s.nodes[group.other_frame];
    const Vec3 centre =
        mul_transposed(frame.rotation, s.bounding_centres[group.node] - frame.origin);
    const float radius = s.mechanism.nodes[group.node].bounding_sphere.radius;
    for (int i = group.first_box; i < group.end_box;) {
      const BoundingBox& box = s.mechanism.bounding_boxes[i];
      const Mask is_near = lanes & is_near_box(box, centre, radius);
      if (!any(is_near)) {
        i = box.end;
        continue;
      }
      collide_pairs(s, box.first_pair, box.end_pair, is_near, packer);
      ++i;
    }
  }

  ConvexCollider convex_;
  std::vector<int> moving_shapes_;
  bool uses_node_spheres_ = false;
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
