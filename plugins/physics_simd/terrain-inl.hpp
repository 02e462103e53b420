// Where a sphere or capsule touches a height field.
//
// As in MuJoCo, each cell is two triangular prisms, and each prism that the shape enters gives a
// contact of its own, unless it meets a seam inside the surface. Everything here is in the field's
// frame.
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

HWY_INLINE Vec3 top_normal(const Prism& prism) {
  return direction(cross(prism[1] - prism[0], prism[2] - prism[0]), {0, 0, 1});
}

// A point inside leaves through the top.
inline Separation separate(const Prism& prism, const Vec3& point) {
  const Vec3 up = top_normal(prism);
  const Real height = dot(up, point - prism[0]);
  Mask is_over_top = height > 0;
  Mask is_inside = height <= 0;
  Vec3 away{1e9F, 0, 0};
  for (int i = 0; i < 3; ++i) {
    const Vec3 edge = prism[(i + 1) % 3] - prism[i];
    const Vec3 p = point - prism[i];
    is_over_top &= dot(cross(edge, p), up) >= 0;
    is_inside &= cross(edge, p).z >= 0;
    away = shorter(away, p - clamp(dot(p, edge) / dot(edge, edge), 0, 1) * edge);

    const Real along = (p.x * edge.x + p.y * edge.y) / (edge.x * edge.x + edge.y * edge.y);
    const Vec3 from_wall = p - clamp(along, 0, 1) * edge;
    away = shorter(away, {from_wall.x, from_wall.y, max(from_wall.z, 0)});
  }
  const Mask faces_top = is_inside | is_over_top;
  return {select(faces_top, height, norm(away)), select(faces_top, up, direction(away, up))};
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

// The surface of a height field, in units of its cells.
class Surface {
 public:
  HWY_INLINE explicit Surface(const Terrain& terrain)
      : terrain_(terrain),
        last_column_(static_cast<float>(terrain.columns - 1)),
        last_row_(static_cast<float>(terrain.rows - 1)),
        pitch_x_(2 * terrain.half_x / last_column_),
        pitch_y_(2 * terrain.half_y / last_row_) {}

  // For a touch at an edge or corner of the prism in this cell. Returns the lanes that keep it.
  //
  // Where the surface is convex about the normal, all prisms there find the same touch, and one
  // keeps it. Elsewhere the normal is that of a cut between prisms: the touch is dropped if the
  // surface is flat there, and otherwise takes the normal of the prism's top.
  HWY_NOINLINE Mask correct_seam(const Prism& prism, Real column, Real row, bool is_below_diagonal,
                                 Mask lanes, Touch& touch) const {
    const Vec3 up = top_normal(prism);
    const Vec3 on_prism = touch.point - 0.5F * touch.distance * touch.normal;
    const Real u = (on_prism.x + terrain_.half_x) / pitch_x_;
    const Real v = (on_prism.y + terrain_.half_y) / pitch_y_;
    Real rise = -1;  // the steepest, over the plane that has the touch's normal
    Real bend = 0;   // from the plane of the top
    for (const auto [du, dv] : kEdges) {
      const Real next_u = u + kProbe * du;
      const Real next_v = v + kProbe * dv;
      const Mask is_on_field =
          lanes & (next_u >= 0) & (next_u <= last_column_) & (next_v >= 0) & (next_v <= last_row_);
      const Real top = height(only(is_on_field, next_u), only(is_on_field, next_v));
      const Vec3 tangent =
          direction({kProbe * du * pitch_x_, kProbe * dv * pitch_y_, top - on_prism.z}, {0, 0, 1});
      rise = max(rise, select(is_on_field, dot(tangent, touch.normal), -1));
      bend = max(bend, only(is_on_field, abs(dot(tangent, up))));
    }
    const Mask is_convex = rise <= kFlat;

    const Real own_u = u - column + select(u < 0.5F * last_column_, 2 * kNudge, -2 * kNudge);
    const Real own_v = v - row + select(v < 0.5F * last_row_, kNudge, -kNudge);
    const Mask is_own = (own_u >= 0) & (own_u < 1) & (own_v >= 0) & (own_v < 1) &
                        (is_below_diagonal ? own_u > own_v : own_u <= own_v);

    const Vec3 on_shape = touch.point + 0.5F * touch.distance * touch.normal;
    const Real distance = dot(up, on_shape - prism[0]);
    const Mask turns = lanes & !is_convex;
    touch = {select(turns, distance, touch.distance),
             select(turns, on_shape - 0.5F * distance * up, touch.point),
             select(turns, up, touch.normal), touch.tangent};
    return lanes & ((is_convex & is_own) | (turns & (bend > kFlat)));
  }

 private:
  // The edges that leave a grid point.
  static constexpr std::array<std::array<float, 2>, 6> kEdges{
      {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, -1}}};
  static constexpr float kProbe = 0.02F, kNudge = 1e-3F;  // in cells
  static constexpr float kFlat = 2e-3F;                   // in radians

  HWY_INLINE Real height(Real u, Real v) const {
    const Real column = min(floor(u), last_column_ - 1);
    const Real row = min(floor(v), last_row_ - 1);
    const auto width = static_cast<float>(terrain_.columns);
    const Real index = row * width + column;
    const Real across = u - column;
    const Real up = v - row;
    const float* heights = terrain_.heights.data();
    const Real first = gather(heights, index);
    const Real side = gather(heights, index + select(across > up, 1, width));
    const Real last = gather(heights + terrain_.columns + 1, index);
    return first + max(across, up) * (side - first) + min(across, up) * (last - side);
  }

  const Terrain& terrain_;
  float last_column_, last_row_, pitch_x_, pitch_y_;
};

template <class Found>
void terrain_capsule(const Terrain& terrain, const Capsule& capsule, float margin, Mask near,
                     Found& found) {
  constexpr float kParallel = 1 - 1e-6F;
  const Vec3& axis = capsule.axis;
  const float radius = capsule.radius + margin;
  const Vec3 reach = capsule.half_length * Vec3{abs(axis.x), abs(axis.y), abs(axis.z)} +
                     Vec3{radius, radius, radius};
  const Real lowest = capsule.centre.z - reach.z;
  near &= (lowest <= terrain.top) & (capsule.centre.z + reach.z >= terrain.bottom) &
          (abs(capsule.centre.x) - reach.x <= terrain.half_x) &
          (abs(capsule.centre.y) - reach.y <= terrain.half_y);
  const CellSpan columns(capsule.centre.x, reach.x, terrain.half_x, terrain.columns);
  const CellSpan rows(capsule.centre.y, reach.y, terrain.half_y, terrain.rows);
  const Surface surface(terrain);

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
      for (const bool is_below_diagonal : {false, true}) {
        const Prism prism = is_below_diagonal ? Prism{a, b, c} : Prism{a, c, d};
        Mask lanes = inside & (max(prism[0].z, max(prism[1].z, prism[2].z)) >= lowest);
        if (!any(lanes)) continue;
        Touch touch = touch_prism(prism, capsule);
        lanes &= touch.distance < margin;
        const Mask is_seam = lanes & (dot(touch.normal, top_normal(prism)) < kParallel);
        if (any(is_seam)) {
          lanes = (lanes & !is_seam) |
                  surface.correct_seam(prism, column, row, is_below_diagonal, is_seam, touch);
        }
        found(lanes, touch);
      }
    }
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
