#include "rays/ray_kernel.hpp"

#include <algorithm>

// Vectors of unknown width (SVE, RVV) cannot be struct members, and each target adds build time.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rays/ray_kernel.cpp"
#include <hwy/foreach_target.h>

#include "lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::tasks::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;
static_assert(RayPattern::kPacket % kLanes == 0);

constexpr float kFar = 1e30F;

struct Real3 {
  Real x, y, z;
};

HWY_INLINE Real3 splat(const Point& p) { return {p[0], p[1], p[2]}; }
HWY_INLINE Real3 operator-(const Real3& a, const Real3& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
HWY_INLINE Real dot(const Real3& a, const Real3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
HWY_INLINE Real3 cross(const Real3& a, const Real3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
HWY_INLINE Real reciprocal(Real a) { return 1 / with_sign_of(max(abs(a), kTiny), a); }

struct Rays {
  HWY_INLINE Real3 at(Real t) const {
    return {origin.x + t * direction.x, origin.y + t * direction.y, origin.z + t * direction.z};
  }
  Real3 origin, direction;
};

// A transform in single precision.
struct Transform {
  HWY_INLINE explicit Transform(const RigidTransform& from) {
    for (int i = 0; i < 3; ++i) position[i] = static_cast<float>(from.position[i]);
    for (int i = 0; i < 9; ++i) rows[i / 3][i % 3] = static_cast<float>(from.rotation[i]);
  }
  HWY_INLINE Real3 rotate(const Real3& v) const {
    return {dot(splat(rows[0]), v), dot(splat(rows[1]), v), dot(splat(rows[2]), v)};
  }
  HWY_INLINE Rays operator()(const Rays& rays) const {
    const Real3 o = rotate(rays.origin);
    return {{o.x + position[0], o.y + position[1], o.z + position[2]}, rotate(rays.direction)};
  }

  Point position;
  std::array<Point, 3> rows;
};

// Where a ray's line enters and leaves a box. It misses if it leaves first.
struct Span {
  Real enter, leave;
};

class Slabs {
 public:
  HWY_INLINE explicit Slabs(const Rays& rays)
      : origin_(rays.origin),
        scale_{reciprocal(rays.direction.x), reciprocal(rays.direction.y),
               reciprocal(rays.direction.z)} {}

  HWY_INLINE Span through(const Aabb& box) const {
    const Real3 a = splat(box.low) - origin_;
    const Real3 b = splat(box.high) - origin_;
    const Real3 low{a.x * scale_.x, a.y * scale_.y, a.z * scale_.z};
    const Real3 high{b.x * scale_.x, b.y * scale_.y, b.z * scale_.z};
    return {max(min(low.x, high.x), max(min(low.y, high.y), min(low.z, high.z))),
            min(max(low.x, high.x), min(max(low.y, high.y), max(low.z, high.z)))};
  }

 private:
  Real3 origin_, scale_;
};

// Each function below gives the distance to a shape at the origin, or kFar. A ray that starts
// within a solid hits it from inside.

HWY_INLINE Real ahead(Real t, Mask is_hit) { return select(is_hit & (t >= 0), t, kFar); }

// From its front alone, and within its drawn size if it has one.
HWY_INLINE Real hit_plane(const Rays& rays, const Point& size) {
  const Real t = -rays.origin.z * reciprocal(rays.direction.z);
  const Real3 point = rays.at(t);
  return ahead(t, (rays.direction.z < 0) & (abs(point.x) <= (size[0] > 0 ? size[0] : kFar)) &
                      (abs(point.y) <= (size[1] > 0 ? size[1] : kFar)));
}

HWY_INLINE Real hit_box(const Rays& rays, const Aabb& box) {
  const auto [enter, leave] = Slabs(rays).through(box);
  return ahead(select(enter >= 0, enter, leave), enter <= leave);
}

// The first t with |origin + t direction| = radius at which `accepts(t)`. The roots are found about
// the line's nearest point, which avoids cancellation.
template <class Accepts>
HWY_INLINE Real hit_quadric(const Rays& rays, float radius, Accepts accepts) {
  const Real scale = 1 / max(dot(rays.direction, rays.direction), kTiny);
  const Real middle = -dot(rays.origin, rays.direction) * scale;
  const Real3 nearest = rays.at(middle);
  const Real excess = radius * radius - dot(nearest, nearest);
  const Real half = sqrt(max(excess, 0) * scale);
  return min(ahead(middle - half, (excess >= 0) & accepts(middle - half)),
             ahead(middle + half, (excess >= 0) & accepts(middle + half)));
}

HWY_INLINE Real hit_ellipsoid(const Rays& rays, const Point& size) {
  const auto shrink = [&](const Real3& v) {
    return Real3{v.x * (1 / size[0]), v.y * (1 / size[1]), v.z * (1 / size[2])};
  };
  return hit_quadric({shrink(rays.origin), shrink(rays.direction)}, 1,
                     [](Real /*t*/) { return all_lanes(); });
}

// A capsule or a cylinder: the side, then each end.
template <bool kIsCapsule>
HWY_INLINE Real hit_round(const Rays& rays, float radius, float half_length) {
  const auto& [origin, direction] = rays;
  const auto height = [&rays](Real t) { return rays.at(t).z; };
  Real nearest = hit_quadric({{origin.x, origin.y, 0}, {direction.x, direction.y, 0}}, radius,
                             [&](Real t) { return abs(height(t)) <= half_length; });
  for (const float sign : {-1.0F, 1.0F}) {
    const Rays from_end{origin - splat({0, 0, sign * half_length}), direction};
    if constexpr (kIsCapsule) {
      nearest = min(nearest, hit_quadric(from_end, radius,
                                         [&](Real t) { return sign * height(t) >= half_length; }));
    } else {
      const Real t = -from_end.origin.z * reciprocal(direction.z);
      const Real3 point = from_end.at(t);
      nearest = min(nearest, ahead(t, point.x * point.x + point.y * point.y <= radius * radius));
    }
  }
  return nearest;
}

// Moeller and Trumbore's test, from either side. Edges are slightly widened, to leave no cracks.
HWY_INLINE Real hit_triangle(const Rays& rays, const std::array<Point, 3>& corners) {
  constexpr float kOverlap = 1e-5F;
  const Real3 first = splat(corners[1]) - splat(corners[0]);
  const Real3 second = splat(corners[2]) - splat(corners[0]);
  const Real3 from_corner = rays.origin - splat(corners[0]);
  const Real3 p = cross(rays.direction, second);
  const Real3 q = cross(from_corner, first);
  const Real determinant = dot(first, p);
  const Real scale = reciprocal(determinant);
  const Real u = dot(from_corner, p) * scale;
  const Real v = dot(rays.direction, q) * scale;
  return ahead(dot(second, q) * scale, (abs(determinant) > kTiny) & (u >= -kOverlap) &
                                           (v >= -kOverlap) & (u + v <= 1 + kOverlap));
}

// Calls `visit(item)` for each leaf whose box some ray enters within `nearest`, which it may lower.
template <class Visit>
HWY_INLINE void traverse(const Bvh& bvh, const Rays& rays, const Real& nearest, Visit visit) {
  const Slabs slabs(rays);
  for (int i = 0; i < std::ssize(bvh.nodes);) {
    const Bvh::Node& node = bvh.nodes[i];
    const auto [enter, leave] = slabs.through(node.box);
    const bool is_entered = any(max(enter, 0) <= min(leave, nearest));
    if (is_entered && node.item >= 0) visit(node.item);
    i = is_entered ? i + 1 : node.end;
  }
}

Real hit_mesh(const Rays& rays, const RayMesh& mesh, Real limit) {
  traverse(mesh.bvh, rays, limit,
           [&](int face) { limit = min(limit, hit_triangle(rays, mesh.triangles[face])); });
  return limit;
}

// The places at which `start + rate t` is a whole number, in turn.
struct Crossings {
  HWY_INLINE Crossings(Real start, Real rate)
      : period(abs(reciprocal(rate))),
        first(select(rate > 0, floor(start) + 1 - start, start - floor(start)) * period),
        passed(0) {}
  HWY_INLINE Real next() const { return first + passed * period; }
  HWY_INLINE void pass(Real t) { passed += zero_unless(next() <= t, 1); }

  Real period, first, passed;
};

// A ray's height over the surface is linear between the cells' edges and diagonals. This goes from
// one of those to the next, until that height changes sign.
Real hit_height_field(const Rays& rays, const RayHeightField& field, const Point& size,
                      Real limit) {
  constexpr float kMargin = 1e-3F;
  limit = min(limit, hit_box(rays, {{-size[0], -size[1], -field.base}, {size[0], size[1], 0}}));
  const Span span =
      Slabs(rays).through({{-size[0], -size[1], -kMargin}, {size[0], size[1], size[2] + kMargin}});
  const Real start = max(span.enter, 0);
  const Real length = min(span.leave, limit + kMargin) - start;
  Mask is_open = length >= 0;
  if (!any(is_open)) return limit;

  // In cells, from where the ray starts over the field.
  const auto last_column = static_cast<float>(field.columns - 1);
  const auto last_row = static_cast<float>(field.rows - 1);
  const Real3 entry = rays.at(start);
  const Real u = zero_unless(is_open, (entry.x + size[0]) * (last_column / 2 / size[0]));
  const Real v = zero_unless(is_open, (entry.y + size[1]) * (last_row / 2 / size[1]));
  const Real du = zero_unless(is_open, rays.direction.x * (last_column / 2 / size[0]));
  const Real dv = zero_unless(is_open, rays.direction.y * (last_row / 2 / size[1]));
  const auto clearance = [&](Real t) {
    const Real column = clamp(floor(u + du * t), 0, last_column - 1);
    const Real row = clamp(floor(v + dv * t), 0, last_row - 1);
    const Real a = u - column + du * t;
    const Real b = v - row + dv * t;
    const Real index = row * (last_column + 1) + column;
    const Real corner = gather(field.heights.data(), index);
    const Real side = gather(field.heights.data(), index + select(a > b, 1, last_column + 1));
    const Real opposite = gather(field.heights.data() + field.columns + 1, index);
    return entry.z + t * rays.direction.z -
           (corner + max(a, b) * (side - corner) + min(a, b) * (opposite - side));
  };

  Real t = 0;
  Real before = clearance(t);
  const Mask hits_wall = is_open & (span.enter > 0) & (before < 0) & (entry.z >= 0);
  limit = select(hits_wall, min(limit, start), limit);
  is_open &= !hits_wall;
  std::array lines{Crossings(u, du), Crossings(v, dv),
                   Crossings(u - floor(u) - (v - floor(v)), du - dv)};
  while (any(is_open)) {
    const Real next = zero_unless(
        is_open, min(min(lines[0].next(), lines[1].next()), min(lines[2].next(), length)));
    const Real after = clearance(next);
    const Mask crosses = is_open & (before * after <= 0);
    const Real share = before * reciprocal(before - after);
    limit = select(crosses, min(limit, start + t + share * (next - t)), limit);
    const Mask leaves_by_wall = is_open & (next >= length) & (after < 0);
    limit = select(leaves_by_wall, min(limit, start + length), limit);
    is_open &= (!crosses) & (next < length);
    for (Crossings& line : lines) line.pass(next);
    t = next;
    before = after;
  }
  return limit;
}

// It may give `limit` in place of a longer distance.
HWY_NOINLINE Real hit_shape(const RayScene& scene, const RayShape& shape, const Rays& rays,
                            Real limit) {
  const Point& size = shape.size;
  switch (shape.type) {
    case mjGEOM_PLANE:
      return hit_plane(rays, size);
    case mjGEOM_HFIELD:
      return hit_height_field(rays, scene.height_fields[shape.data], size, limit);
    case mjGEOM_SPHERE:
      return hit_ellipsoid(rays, {size[0], size[0], size[0]});
    case mjGEOM_ELLIPSOID:
      return hit_ellipsoid(rays, size);
    case mjGEOM_CAPSULE:
      return hit_round<true>(rays, size[0], size[1]);
    case mjGEOM_CYLINDER:
      return hit_round<false>(rays, size[0], size[1]);
    case mjGEOM_BOX:
      return hit_box(rays, {{-size[0], -size[1], -size[2]}, size});
    default:
      return hit_mesh(rays, scene.meshes[shape.data], limit);
  }
}

HWY_INLINE Real3 load3(const RayPattern::Lists& lists, size_t first) {
  return {load(&lists[0][first]), load(&lists[1][first]), load(&lists[2][first])};
}

HWY_INLINE Rays load_rays(const RayPattern& pattern, size_t first) {
  return {load3(pattern.origins, first), load3(pattern.directions, first)};
}

// `rays` are in the shape's frame.
HWY_INLINE void keep_nearer(const RayCast& cast, const RayShape& shape, const Rays& rays,
                            size_t first, Real& nearest) {
  const Real distance = hit_shape(cast.scene, shape, rays, nearest);
  const Mask is_nearer = distance < nearest;
  nearest = select(is_nearer, distance, nearest);
  if (cast.geoms == nullptr) return;
  store(select(is_nearer, static_cast<float>(shape.geom), load(cast.geoms + first)),
        cast.geoms + first);
}

// The shapes that are near, each with the transform from the sensor's frame to its own.
struct NearShape {
  const RayShape* shape;
  Transform to_shape;
};

// Copies the nodes of the world's hierarchy that lie within the rays' reach.
void keep_near(const RayCast& cast, int index, Bvh& near, std::vector<NearShape>& shapes) {
  const std::vector<Bvh::Node>& nodes = cast.scene.fixed_bvh.nodes;
  const Bvh::Node& node = nodes[index];
  double squares = 0;
  for (int i = 0; i < 3; ++i) {
    const double at = cast.sensor.position[i];
    const double gap = std::max({node.box.low[i] - at, at - node.box.high[i], 0.0});
    squares += gap * gap;
  }
  if (squares > cast.pattern.reach * cast.pattern.reach) return;
  const size_t own = near.nodes.size();
  near.nodes.push_back({node.box, 0, node.item < 0 ? -1 : static_cast<int>(shapes.size())});
  if (node.item >= 0) {
    const RayShape& shape = cast.scene.fixed[node.item];
    shapes.push_back({&shape, Transform(shape.pose.inverse() * cast.sensor)});
  }
  for (int child = index + 1; child < node.end; child = nodes[child].end)
    keep_near(cast, child, near, shapes);
  near.nodes[own].end = static_cast<int>(near.nodes.size());
}

void cast_at_fixed(const RayCast& cast) {
  thread_local Bvh near;
  thread_local std::vector<NearShape> shapes;
  near.nodes.clear();
  shapes.clear();
  keep_near(cast, 0, near, shapes);
  const Transform to_world(cast.sensor);
  const NearShape* listed = shapes.data();
  for (size_t first = 0; first < cast.pattern.lengths.size(); first += kLanes) {
    const Rays rays = load_rays(cast.pattern, first);
    Real nearest = load(cast.distances + first);
    traverse(near, to_world(rays), nearest, [&](int item) {
      keep_nearer(cast, *listed[item].shape, listed[item].to_shape(rays), first, nearest);
    });
    store(nearest, cast.distances + first);
  }
}

// Which of the packets from `first` on may meet a sphere. For a point at the angle phi from the
// axis of a cone of half angle theta, |offset| sin(phi - theta) is at most its distance from the
// cone.
HWY_INLINE Mask cones_meet(const RayPattern& pattern, size_t first, const Real3& centre,
                           float radius) {
  const auto& cones = pattern.cones;
  const Real3 offset = centre - load3(cones.apexes, first);
  const Real3 axis = load3(cones.axes, first);
  const Real3 normal = cross(offset, axis);
  const Real along = dot(offset, axis);
  const Real cosine = load(&cones.cosines[first]);
  const Real margin = radius + load(&cones.spreads[first]);
  return (sqrt(dot(normal, normal)) * cosine - along * load(&cones.sines[first]) <= margin) &
         ((along >= -margin) | (cosine < 0));
}

// `pose` is the shape's, in the sensor's frame.
void cast_at_shape(const RayCast& cast, const RayShape& shape, const RigidTransform& pose) {
  const Real3 centre = splat(Transform(pose).position);
  const Transform to_shape(pose.inverse());
  const float radius = shape.type == mjGEOM_PLANE ? kFar : 1.01F * shape.bounding_radius + 1e-3F;
  const size_t rays = cast.pattern.lengths.size();
  for (size_t packet = 0; packet * RayPattern::kPacket < rays; packet += kLanes) {
    for_each_lane(cones_meet(cast.pattern, packet, centre, radius), [&](int lane) {
      const size_t begin = (packet + lane) * RayPattern::kPacket;
      for (size_t first = begin; first < std::min(begin + RayPattern::kPacket, rays);
           first += kLanes) {
        Real nearest = load(cast.distances + first);
        keep_nearer(cast, shape, to_shape(load_rays(cast.pattern, first)), first, nearest);
        store(nearest, cast.distances + first);
      }
    });
  }
}

void cast_in_lanes(const RayCast& cast) {
  const RigidTransform to_sensor = cast.sensor.inverse();
  RigidTransform body_pose = to_sensor;
  int body = 0;
  for (const RayShape& shape : cast.scene.others) {
    if (shape.body != body) {
      body = shape.body;
      const double* frame = cast.frames + cast.frame_of_body[body];
      body_pose = to_sensor * RigidTransform::of(frame, frame + 3);
    }
    cast_at_shape(cast, shape, body_pose * shape.pose);
  }
  if (!cast.scene.fixed.empty()) cast_at_fixed(cast);
}

}  // namespace tandem::tasks::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::tasks {

HWY_EXPORT(cast_in_lanes);

void cast_rays(const RayCast& cast) { HWY_DYNAMIC_DISPATCH(cast_in_lanes)(cast); }

}  // namespace tandem::tasks
#endif
