// Where a sphere or capsule touches a height field.
//
// As in MuJoCo, each cell is two triangular prisms, and each prism that the shape enters gives a
// contact of its own. Everything here is in the field's frame.
#if defined(TANDEM_SIMD_TERRAIN_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_TERRAIN_
#undef TANDEM_SIMD_TERRAIN_
#else
#define TANDEM_SIMD_TERRAIN_
#endif

#include "shapes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// The corners of its top, anticlockwise from above. It goes down without end.
using Prism = std::array<Vec3, 3>;

struct Separation {
  Real distance;  // negative inside
  Vec3 normal;
};

HWY_INLINE Vec3 shorter(const Vec3& a, const Vec3& b) {
  return select(dot(a, a) < dot(b, b), a, b);
}

inline Separation separate(const Prism& prism, const Vec3& point) {
  const Vec3 up = direction(cross(prism[1] - prism[0], prism[2] - prism[0]), {0, 0, 1});
  const Real height = dot(up, point - prism[0]);
  Separation nearest_face{height, up};
  Mask is_over_top = height > 0;
  Vec3 away{1e9F, 0, 0};
  for (int i = 0; i < 3; ++i) {
    const Vec3 edge = prism[(i + 1) % 3] - prism[i];
    const Vec3 p = point - prism[i];
    is_over_top &= dot(cross(edge, p), up) >= 0;
    away = shorter(away, p - clamp(dot(p, edge) / dot(edge, edge), 0, 1) * edge);

    const Real inverse_run = 1 / sqrt(edge.x * edge.x + edge.y * edge.y);
    const Vec3 along = inverse_run * Vec3{edge.x, edge.y, 0};
    const Vec3 from_wall = p - clamp(dot(p, along) * inverse_run, 0, 1) * edge;
    away = shorter(away, {from_wall.x, from_wall.y, max(from_wall.z, 0)});

    const Vec3 outward{along.y, -along.x, 0};
    const Real beyond_wall = dot(p, outward);
    nearest_face = {max(beyond_wall, nearest_face.distance),
                    select(beyond_wall > nearest_face.distance, outward, nearest_face.normal)};
  }
  const Mask is_inside = nearest_face.distance <= 0;
  return {select(is_inside, nearest_face.distance, select(is_over_top, height, norm(away))),
          select(is_inside, nearest_face.normal, select(is_over_top, up, direction(away, up)))};
}

HWY_INLINE Touch touch_prism(const Prism& prism, const Vec3& centre, float radius) {
  const auto [separation, normal] = separate(prism, centre);
  const Real distance = separation - radius;
  return {distance, centre - (radius + 0.5F * distance) * normal, normal, {0, 0, 0}};
}

// The deepest of the capsule's ends and of its points nearest the top's edges.
inline Touch touch_prism(const Prism& prism, const Capsule& capsule) {
  const Vec3 half = capsule.half_length * capsule.axis;
  Touch deepest = touch_prism(prism, capsule.centre + half, capsule.radius);
  for (int i = 0; capsule.half_length > 0 && i < 4; ++i) {
    Vec3 centre = capsule.centre - half;
    if (i < 3) {
      const Vec3 edge = prism[(i + 1) % 3] - prism[i];
      const Real length = norm(edge);
      centre =
          nearest_to_segment(capsule, prism[i] + 0.5F * edge, 1 / length * edge, 0.5F * length);
    }
    const Touch touch = touch_prism(prism, centre, capsule.radius);
    const Mask is_deeper = touch.distance < deepest.distance;
    deepest = {select(is_deeper, touch.distance, deepest.distance),
               select(is_deeper, touch.point, deepest.point),
               select(is_deeper, touch.normal, deepest.normal), touch.tangent};
  }
  return deepest;
}

// The cells from `first` up to `end` that lie under an extent, along one axis.
struct CellSpan {
  HWY_INLINE CellSpan(Real centre, Real reach, float half_size, int points)
      : pitch(2 * half_size / static_cast<float>(points - 1)),
        first(max(floor((centre - reach + half_size) / pitch), 0)),
        end(min(-floor(-(centre + reach + half_size) / pitch), static_cast<float>(points - 1))) {}

  float pitch;
  Real first, end;
};

// MuJoCo raises the field by the padding and widens the shape by half of it, and so does this.
template <class Found>
void terrain_capsule(const Terrain& terrain, Capsule capsule, float padding, Mask near,
                     Found& found) {
  const Vec3& axis = capsule.axis;
  const Vec3 reach = capsule.half_length * Vec3{abs(axis.x), abs(axis.y), abs(axis.z)} +
                     Vec3{capsule.radius, capsule.radius, capsule.radius};
  const Real lowest = capsule.centre.z - reach.z - padding;
  near &= (lowest <= terrain.top) & (capsule.centre.z + reach.z >= terrain.bottom) &
          (abs(capsule.centre.x) - reach.x <= terrain.half_x) &
          (abs(capsule.centre.y) - reach.y <= terrain.half_y);
  const CellSpan columns(capsule.centre.x, reach.x, terrain.half_x, terrain.columns);
  const CellSpan rows(capsule.centre.y, reach.y, terrain.half_y, terrain.rows);
  capsule.radius += padding / 2;

  const float* heights = terrain.heights.data();
  for (Real row = rows.first; any(near & (row < rows.end)); row += 1) {
    for (Real column = columns.first;; column += 1) {
      const Mask inside = near & (row < rows.end) & (column < columns.end);
      if (!any(inside)) break;
      const Real index = only(inside, row * static_cast<float>(terrain.columns) + column);
      const Real x = column * columns.pitch - terrain.half_x;
      const Real y = row * rows.pitch - terrain.half_y;
      const Vec3 a{x, y, gather(heights, index)};
      const Vec3 b{x + columns.pitch, y, gather(heights + 1, index)};
      const Vec3 c{b.x, y + rows.pitch, gather(heights + terrain.columns + 1, index)};
      const Vec3 d{x, c.y, gather(heights + terrain.columns, index)};
      for (Prism prism : {Prism{a, c, d}, Prism{a, b, c}}) {
        const Mask reaches = inside & (max(prism[0].z, max(prism[1].z, prism[2].z)) >= lowest);
        if (!any(reaches)) continue;
        for (Vec3& corner : prism) corner.z += padding;
        const Touch touch = touch_prism(prism, capsule);
        found(reaches & (touch.distance < 0), touch);
      }
    }
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
