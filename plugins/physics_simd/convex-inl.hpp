// Collision of the shapes that have no closed form. Tests in lanes rule out most pairs, and
// convex/ finds the contacts of the rest, one lane at a time.
#if defined(TANDEM_SIMD_CONVEX_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_CONVEX_
#undef TANDEM_SIMD_CONVEX_
#else
#define TANDEM_SIMD_CONVEX_
#endif

#include <memory>

#include "boxes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// A Vec3 as arrays, for access by lane.
struct LaneVectors {
  LaneVectors() = default;
  HWY_INLINE explicit LaneVectors(const Vec3& a) : x(unpack(a.x)), y(unpack(a.y)), z(unpack(a.z)) {}

  HWY_INLINE convex::Vector get(int lane) const { return {x[lane], y[lane], z[lane]}; }
  HWY_INLINE void set(int lane, const convex::Vector& a) {
    x[lane] = static_cast<float>(a.x);
    y[lane] = static_cast<float>(a.y);
    z[lane] = static_cast<float>(a.z);
  }
  HWY_INLINE Vec3 packed() const { return {load(x.data()), load(y.data()), load(z.data())}; }

  std::array<float, kLanes> x, y, z;
};

// A shape at its pose in each lane.
class LaneSolids {
 public:
  HWY_INLINE LaneSolids(const Mechanism& mechanism, const Shape& shape, const Pose& pose)
      : shape_(shape),
        hull_(shape.type == mjGEOM_MESH ? &mechanism.hulls[shape.data] : nullptr),
        centre_(pose.centre),
        x_(pose.rotation.x),
        y_(pose.rotation.y),
        z_(pose.rotation.z) {}

  convex::Solid get(int lane) const {
    return {shape_.type,
            {shape_.size[0], shape_.size[1], shape_.size[2]},
            centre_.get(lane),
            {x_.get(lane), y_.get(lane), z_.get(lane)},
            hull_};
  }

 private:
  const Shape& shape_;
  const convex::Hull* hull_;
  LaneVectors centre_, x_, y_, z_;
};

// How far a shape reaches along a unit direction of its own frame.
HWY_NOINLINE inline Real support_distance(const Mechanism& mechanism, const Shape& shape,
                                          const Vec3& direction, Mask lanes) {
  const Vec3 size = broadcast(shape.size);
  switch (shape.type) {
    case mjGEOM_SPHERE:
      return size.x;
    case mjGEOM_CAPSULE:
      return size.x + size.y * abs(direction.z);
    case mjGEOM_ELLIPSOID:
      return norm(scaled(size, direction));
    case mjGEOM_CYLINDER:
      return size.x * norm({direction.x, direction.y, 0}) + size.y * abs(direction.z);
    case mjGEOM_BOX:
      return dot(size, abs(direction));
    default: {
      const convex::Hull& hull = mechanism.hulls[shape.data];
      const LaneVectors directions(direction);
      LaneVectors vertices{};
      for_each_lane(lanes, [&](int lane) HWY_ATTR {
        vertices.set(lane, hull.vertex(hull.support(directions.get(lane))));
      });
      return dot(vertices.packed(), direction);
    }
  }
}

HWY_INLINE OrientedBox bounding_box(const Shape& shape, const Pose& pose) {
  return {pose.centre + pose.rotation * broadcast(shape.box_centre), pose.rotation,
          broadcast(shape.box_size)};
}

// As in MuJoCo: the lowest vertex, and three more of the face there that is closest to level.
template <class Emit>
HWY_INLINE void plane_hull(const Vec3& normal, const Pose& pose, const Shape& shape,
                           const convex::Hull& hull, float margin, Mask candidates, Emit& emit) {
  const Vec3 down = mul_transposed(pose.rotation, -normal);
  const Real clearance = dot(pose.centre, normal) - margin;
  candidates &= dot(down, broadcast(shape.box_centre)) + dot(abs(down), broadcast(shape.box_size)) >
                clearance;
  if (!any(candidates)) return;
  const LaneVectors directions(down);
  const std::array<float, kLanes> clearances = unpack(clearance);
  std::array<LaneVectors, 4> vertices{};
  std::array<uint32_t, 4> lanes{};
  for_each_lane(candidates, [&](int lane) HWY_ATTR {
    const convex::Vector direction = directions.get(lane);
    const int lowest = hull.support(direction);
    if (dot(hull.vertex(lowest), direction) <= clearances[lane]) return;
    const convex::Hull::Corner& corner = hull.aligned_corner(lowest, direction);
    int count = 0;
    for (const int index : corner.quadrilateral) {
      if (index < 0) break;
      const convex::Vector& vertex = hull.face(corner).outline[index];
      if (dot(vertex, direction) <= clearances[lane]) continue;
      vertices[count].set(lane, vertex);
      lanes[count++] |= 1U << lane;
    }
  });
  for (int i = 0; i < 4 && lanes[i] != 0; ++i) {
    emit(from_bits(lanes[i]),
         plane_sphere(normal, pose.centre + pose.rotation * vertices[i].packed(), 0));
  }
}

// Each thread has one.
class ConvexCollider {
 public:
  explicit ConvexCollider(const Mechanism& mechanism)
      : mechanism_(mechanism), memories_(mechanism.pairs.size()) {}

  // A search starts from where the same lane's last one ended, if that found a contact in the
  // substep before. Nothing carries over to the first substep of a step, so none of this is saved.
  void begin_substep(bool is_first) { substep_ += is_first ? 2 : 1; }

  // The first shape is at the origin.
  template <class Emit>
  HWY_INLINE void collide(int index, const Pose& a, const Pose& b, Mask candidates, Emit& emit) {
    const Pair& pair = mechanism_.pairs[index];
    const Shape& first = mechanism_.shapes[pair.first];
    const Shape& second = mechanism_.shapes[pair.second];
    candidates &= best_face_axis(bounding_box(first, a), bounding_box(second, b),
                                 mul_transposed(a.rotation, b.rotation))
                      .separation < pair.margin;
    if (!any(candidates)) return;

    // The axis that last separated this pair usually still does. It may be another environment's,
    // but it rules out only what is apart by more than any rounding, so no result depends on it.
    PairMemory& memory = memory_of(index);
    const uint32_t touched = memory.substep + 1 == substep_ ? memory.touching : 0;
    if (const Mask lanes = candidates & !from_bits(touched); any(lanes)) {
      const Vec3 axis = a.rotation * memory.axis;
      const Real gap =
          dot(axis, b.centre) - support_distance(mechanism_, first, memory.axis, lanes) -
          support_distance(mechanism_, second, mul_transposed(b.rotation, -axis), lanes);
      const float rounding = 2e-5F * (first.bounding_radius + second.bounding_radius);
      candidates &= !(lanes & (gap > pair.margin + rounding));
      if (!any(candidates)) return;
    }

    const LaneSolids firsts(mechanism_, first, a);
    const LaneSolids seconds(mechanism_, second, b);
    const convex::ContactOptions options = options_for(pair);
    LaneVectors axes{};
    emit_by_lane(candidates, emit, [&](int lane) HWY_ATTR {
      convex::Features& features = memory.features[lane];
      if ((touched >> lane & 1) == 0) features.count = 0;
      axes.set(lane,
               collider_.collide(firsts.get(lane), seconds.get(lane), options, features, found_));
    });
    memory.axis = select(candidates, mul_transposed(a.rotation, axes.packed()), memory.axis);
    memory.touching = slots_.empty() ? 0 : slots_[0].lanes;
    memory.substep = substep_;
  }

  // Of a height field and a shape, in the field's frame.
  template <class Emit>
  HWY_INLINE void collide_with_ridges(const Pair& pair, const Pose& pose, Mask candidates,
                                      Emit& emit) {
    constexpr float kResolution = 0.03F;  // of the shape's radius
    const HeightField& field = mechanism_.height_fields[mechanism_.shapes[pair.first].data];
    const Shape& shape = mechanism_.shapes[pair.second];
    const LaneSolids solids(mechanism_, shape, pose);
    const convex::ContactOptions options = options_for(pair);
    emit_by_lane(candidates, emit, [&](int lane) HWY_ATTR {
      convex::collide_with_ridges(field, solids.get(lane), options,
                                  kResolution * shape.bounding_radius, collider_, found_);
    });
  }

 private:
  // The nth contact of each lane.
  struct LaneContacts {
    uint32_t lanes;
    std::array<float, kLanes> distance;
    LaneVectors point, normal;
  };

  struct PairMemory {
    Vec3 axis;  // in the first shape's axes
    uint64_t substep;
    uint32_t touching;  // the lanes that had a contact in that substep
    std::array<convex::Features, kLanes> features;
  };

  // Stored only for pairs that have come close.
  PairMemory& memory_of(int pair) {
    std::unique_ptr<PairMemory>& memory = memories_[pair];
    if (!memory) {
      memory = std::make_unique<PairMemory>();
      memory->axis = {0, 0, 1};
    }
    return *memory;
  }

  convex::ContactOptions options_for(const Pair& pair) const {
    constexpr float kTolerance = 1e-5F;  // of the smaller shape's radius
    return {pair.margin,
            kTolerance * std::min(mechanism_.shapes[pair.first].bounding_radius,
                                  mechanism_.shapes[pair.second].bounding_radius),
            mechanism_.has_multiple_contacts};
  }

  // `find(lane)` appends that lane's contacts to found_.
  template <class Emit, class Find>
  HWY_INLINE void emit_by_lane(Mask lanes, Emit& emit, Find find) {
    slots_.clear();
    for_each_lane(lanes, [&](int lane) HWY_ATTR {
      found_.clear();
      find(lane);
      if (slots_.size() < found_.size()) slots_.resize(found_.size());
      for (size_t i = 0; i < found_.size(); ++i) {
        slots_[i].lanes |= 1U << lane;
        slots_[i].distance[lane] = static_cast<float>(found_[i].distance);
        slots_[i].point.set(lane, found_[i].point);
        slots_[i].normal.set(lane, found_[i].normal);
      }
    });
    for (const LaneContacts& slot : slots_) {
      emit(from_bits(slot.lanes),
           {load(slot.distance.data()), slot.point.packed(), slot.normal.packed(), {0, 0, 0}});
    }
  }

  const Mechanism& mechanism_;
  std::vector<std::unique_ptr<PairMemory>> memories_;
  uint64_t substep_ = 0;
  convex::Collider collider_;
  std::vector<convex::ContactPoint> found_;
  std::vector<LaneContacts> slots_;
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
