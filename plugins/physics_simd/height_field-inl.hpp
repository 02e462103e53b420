// The prisms of a height field, and their collision with a sphere or capsule, in the field's frame.
//
// As in MuJoCo, each cell is two triangular prisms. Each penetrated prism gives one contact, except
// at internal edges: see correct_edge_contact.
#if defined(TANDEM_SIMD_HEIGHT_FIELD_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_HEIGHT_FIELD_
#undef TANDEM_SIMD_HEIGHT_FIELD_
#else
#define TANDEM_SIMD_HEIGHT_FIELD_
#endif

#include "primitives-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// The vertices of the top face, anticlockwise from above. The prism extends down to infinity.
using Prism = std::array<Vec3, 3>;

struct SignedDistance {
  Real distance;  // negative inside
  Vec3 normal;
};

HWY_INLINE Vec3 shorter(const Vec3& a, const Vec3& b) {
  return select(dot(a, a) < dot(b, b), a, b);
}

HWY_INLINE Vec3 top_normal(const Prism& prism) {
  return normalised_or(cross(prism[1] - prism[0], prism[2] - prism[0]), {0, 0, 1});
}

// For a point inside the prism, the distance and normal are those of the top face.
inline SignedDistance signed_distance(const Prism& prism, const Vec3& point) {
  const Vec3 face_normal = top_normal(prism);
  const Real height = dot(face_normal, point - prism[0]);
  Mask is_over_top = height > 0;
  Mask is_inside = height <= 0;
  Vec3 from_closest{1e9F, 0, 0};
  for (int i = 0; i < 3; ++i) {
    const Vec3 edge = prism[(i + 1) % 3] - prism[i];
    const Vec3 p = point - prism[i];
    is_over_top &= dot(cross(edge, p), face_normal) >= 0;
    is_inside &= cross(edge, p).z >= 0;
    from_closest = shorter(from_closest, p - clamp(dot(p, edge) / dot(edge, edge), 0, 1) * edge);

    const Real along = (p.x * edge.x + p.y * edge.y) / (edge.x * edge.x + edge.y * edge.y);
    const Vec3 from_wall = p - clamp(along, 0, 1) * edge;
    from_closest = shorter(from_closest, {from_wall.x, from_wall.y, max(from_wall.z, 0)});
  }
  const Mask faces_top = is_inside | is_over_top;
  return {select(faces_top, height, norm(from_closest)),
          select(faces_top, face_normal, normalised_or(from_closest, face_normal))};
}

HWY_INLINE ContactGeometry prism_sphere(const Prism& prism, const Vec3& centre, float radius) {
  const auto [separation, normal] = signed_distance(prism, centre);
  const Real distance = separation - radius;
  return {distance, centre - (radius + 0.5F * distance) * normal, normal, {0, 0, 0}};
}

// The deepest contact among the capsule's endpoints and its points closest to the top face's edges.
inline ContactGeometry prism_capsule(const Prism& prism, const Capsule& capsule) {
  const Vec3 half = capsule.half_length * capsule.axis;
  ContactGeometry deepest = prism_sphere(prism, capsule.centre + half, capsule.radius);
  for (int i = 0; capsule.half_length > 0 && i < 4; ++i) {
    Vec3 centre = capsule.centre - half;
    if (i < 3) {
      const Vec3 edge = prism[(i + 1) % 3] - prism[i];
      const Real length = norm(edge);
      centre =
          closest_to_segment(capsule, prism[i] + 0.5F * edge, 1 / length * edge, 0.5F * length);
    }
    const ContactGeometry contact = prism_sphere(prism, centre, capsule.radius);
    const Mask is_deeper = contact.distance < deepest.distance;
    deepest = {select(is_deeper, contact.distance, deepest.distance),
               select(is_deeper, contact.point, deepest.point),
               select(is_deeper, contact.normal, deepest.normal), contact.tangent};
  }
  return deepest;
}

// The cells [first, end) that an interval overlaps along one axis.
struct CellRange {
  HWY_INLINE CellRange(Real centre, Real half_extent, float half_size, int points)
      : spacing(2 * half_size / static_cast<float>(points - 1)),
        first(max(floor((centre - half_extent + half_size) / spacing), 0)),
        end(min(-floor(-(centre + half_extent + half_size) / spacing),
                static_cast<float>(points - 1))) {}

  float spacing;
  Real first, end;
};

// The surface of a height field. The coordinates u and v are in cells.
class HeightFieldSurface {
 public:
  HWY_INLINE explicit HeightFieldSurface(const HeightField& field)
      : field_(field),
        last_column_(static_cast<float>(field.columns - 1)),
        last_row_(static_cast<float>(field.rows - 1)),
        spacing_x_(2 * field.half_x / last_column_),
        spacing_y_(2 * field.half_y / last_row_) {}

  // Internal-edge correction, for a contact at an edge or vertex of this cell's prism. Returns the
  // lanes that keep the contact.
  //
  // Where the surface is convex about the normal, all adjacent prisms find the same contact, and
  // one of them keeps it. Elsewhere the normal is an artefact of the split into prisms: the contact
  // is dropped if the surface is flat there, and otherwise takes the normal of the top face.
  HWY_NOINLINE Mask correct_edge_contact(const Prism& prism, Real column, Real row,
                                         bool is_below_diagonal, Mask lanes,
                                         ContactGeometry& contact) const {
    const Vec3 face_normal = top_normal(prism);
    const Vec3 on_prism = contact.point - 0.5F * contact.distance * contact.normal;
    const Real u = (on_prism.x + field_.half_x) / spacing_x_;
    const Real v = (on_prism.y + field_.half_y) / spacing_y_;
    Real rise = -1;  // sine of the steepest rise above the contact plane
    Real bend = 0;   // sine of the largest angle to the top face's plane
    for (const auto [du, dv] : kEdges) {
      const Real next_u = u + kSampleDistance * du;
      const Real next_v = v + kSampleDistance * dv;
      const Mask is_on_field =
          lanes & (next_u >= 0) & (next_u <= last_column_) & (next_v >= 0) & (next_v <= last_row_);
      const Real top = height(zero_unless(is_on_field, next_u), zero_unless(is_on_field, next_v));
      const Vec3 tangent = normalised_or(
          {kSampleDistance * du * spacing_x_, kSampleDistance * dv * spacing_y_, top - on_prism.z},
          {0, 0, 1});
      rise = max(rise, select(is_on_field, dot(tangent, contact.normal), -1));
      bend = max(bend, zero_unless(is_on_field, abs(dot(tangent, face_normal))));
    }
    const Mask is_convex = rise <= kFlatAngle;

    // The prism that contains the slightly offset point owns the contact.
    const Real cell_u = u - column + select(u < 0.5F * last_column_, 2 * kTieBreak, -2 * kTieBreak);
    const Real cell_v = v - row + select(v < 0.5F * last_row_, kTieBreak, -kTieBreak);
    const Mask is_owner = (cell_u >= 0) & (cell_u < 1) & (cell_v >= 0) & (cell_v < 1) &
                          (is_below_diagonal ? cell_u > cell_v : cell_u <= cell_v);

    const Vec3 on_shape = contact.point + 0.5F * contact.distance * contact.normal;
    const Real distance = dot(face_normal, on_shape - prism[0]);
    const Mask uses_face_normal = lanes & !is_convex;
    contact = {select(uses_face_normal, distance, contact.distance),
               select(uses_face_normal, on_shape - 0.5F * distance * face_normal, contact.point),
               select(uses_face_normal, face_normal, contact.normal), contact.tangent};
    return lanes & ((is_convex & is_owner) | (uses_face_normal & (bend > kFlatAngle)));
  }

 private:
  // The directions of the edges at a grid vertex.
  static constexpr std::array<std::array<float, 2>, 6> kEdges{
      {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, -1}}};
  static constexpr float kSampleDistance = 0.02F, kTieBreak = 1e-3F;  // in cells
  static constexpr float kFlatAngle = 2e-3F;                          // in radians

  HWY_INLINE Real height(Real u, Real v) const {
    const Real column = min(floor(u), last_column_ - 1);
    const Real row = min(floor(v), last_row_ - 1);
    const auto width = static_cast<float>(field_.columns);
    const Real index = row * width + column;
    const Real du = u - column;
    const Real dv = v - row;
    const float* heights = field_.heights.data();
    const Real first = gather(heights, index);
    const Real side = gather(heights, index + select(du > dv, 1, width));
    const Real last = gather(heights + field_.columns + 1, index);
    return first + max(du, dv) * (side - first) + min(du, dv) * (last - side);
  }

  const HeightField& field_;
  float last_column_, last_row_, spacing_x_, spacing_y_;
};

// A prism of the cell at `column` and `row`.
struct CellPrism {
  Prism prism;
  Real column, row;
  bool is_below_diagonal;
};

// Calls `visit(lanes, cell_prism)` for each prism that reaches into an axis-aligned box.
template <class Visit>
HWY_INLINE void for_each_prism(const HeightField& field, const Vec3& centre,
                               const Vec3& half_extent, Mask candidates, Visit visit) {
  const Real lowest = centre.z - half_extent.z;
  const CellRange columns(centre.x, half_extent.x, field.half_x, field.columns);
  const CellRange rows(centre.y, half_extent.y, field.half_y, field.rows);
  const float* heights = field.heights.data();
  for (Real row = rows.first; any(candidates & (row < rows.end)); row += 1) {
    for (Real column = columns.first;; column += 1) {
      const Mask inside = candidates & (row < rows.end) & (column < columns.end);
      if (!any(inside)) break;
      const Real index = zero_unless(inside, row * static_cast<float>(field.columns) + column);
      const Real x = column * columns.spacing - field.half_x;
      const Real y = row * rows.spacing - field.half_y;
      const Real next_x = (column + 1) * columns.spacing - field.half_x;
      const Real next_y = (row + 1) * rows.spacing - field.half_y;
      const Vec3 a{x, y, gather(heights, index)};
      const Vec3 b{next_x, y, gather(heights + 1, index)};
      const Vec3 c{next_x, next_y, gather(heights + field.columns + 1, index)};
      const Vec3 d{x, next_y, gather(heights + field.columns, index)};
      for (const bool is_below_diagonal : {false, true}) {
        const Prism prism = is_below_diagonal ? Prism{a, b, c} : Prism{a, c, d};
        const Mask lanes = inside & (max(prism[0].z, max(prism[1].z, prism[2].z)) >= lowest);
        if (any(lanes)) visit(lanes, CellPrism{prism, column, row, is_below_diagonal});
      }
    }
  }
}

// Whether a point is over or under the prism. Each point of the field has exactly one such prism.
HWY_INLINE Mask is_over(const CellPrism& cell, const Vec3& point) {
  const Vec3& low = cell.prism[0];
  const Vec3& high = cell.prism[cell.is_below_diagonal ? 2 : 1];
  const Mask is_below_diagonal = cross(high - low, point - low).z < 0;
  return (point.x >= low.x) & (point.x < high.x) & (point.y >= low.y) & (point.y < high.y) &
         (cell.is_below_diagonal ? is_below_diagonal : !is_below_diagonal);
}

template <class Emit>
HWY_INLINE void prism_capsule_contact(const HeightField& field, const CellPrism& cell,
                                      const Capsule& capsule, float margin, Mask lanes,
                                      Emit& emit) {
  constexpr float kParallel = 1 - 1e-6F;
  ContactGeometry contact = prism_capsule(cell.prism, capsule);
  lanes &= contact.distance < margin;
  const Mask is_on_edge = lanes & (dot(contact.normal, top_normal(cell.prism)) < kParallel);
  if (any(is_on_edge)) {
    lanes = (lanes & !is_on_edge) |
            HeightFieldSurface(field).correct_edge_contact(
                cell.prism, cell.column, cell.row, cell.is_below_diagonal, is_on_edge, contact);
  }
  emit(lanes, contact);
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
