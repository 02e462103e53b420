#include "shapes.hpp"

#include <span>

namespace tandem::simd {
namespace {

HeightField make_height_field(const mjModel& m, ptrdiff_t field) {
  const Float4 size = to_floats<4>(m.hfield_size + 4 * field);
  HeightField height_field{
      m.hfield_nrow[field], m.hfield_ncol[field], size[0], size[1], size[2], -size[3], {}};
  const float* data = m.hfield_data + m.hfield_adr[field];
  height_field.heights.assign(data, data + ptrdiff_t{height_field.rows} * height_field.columns);
  for (float& height : height_field.heights) height *= height_field.top;
  return height_field;
}

// A point of the shape's own frame, in the frame that the shape is in.
Float3 to_frame(const Shape& shape, const Float3& local) {
  Float3 point = shape.centre;
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i < 3; ++i) point[i] += local[axis] * shape.axes[axis][i];
  }
  return point;
}

// A shape of a group's other frame, with its pairs.
struct Leaf {
  std::array<Interval, 3> extent;
  std::vector<Pair> pairs;
};

std::array<Interval, 3> extent_of(const Shape& shape) {
  const Float3 centre = to_frame(shape, shape.box_centre);
  std::array<Interval, 3> extent{};
  for (int i = 0; i < 3; ++i) {
    float size = 0;
    for (int axis = 0; axis < 3; ++axis)
      size += shape.box_size[axis] * std::abs(shape.axes[axis][i]);
    extent[i] = {centre[i] - size, centre[i] + size};
  }
  return extent;
}

// Splits the leaves in half along their longest axis, recursively.
void add_boxes(std::span<Leaf> leaves, Mechanism& mechanism) {
  const auto first_pair = static_cast<int>(mechanism.pairs.size());
  BoundingBox box{.first_pair = first_pair, .end_pair = first_pair};
  for (int i = 0; i < 3; ++i) {
    Interval all = leaves.front().extent[i];
    for (const Leaf& leaf : leaves) {
      all = {std::min(all.low, leaf.extent[i].low), std::max(all.high, leaf.extent[i].high)};
    }
    box.centre[i] = (all.low + all.high) / 2;
    // Widened beyond rounding, so that a lane that is near a box is near all that hold it.
    const float rounding = 1e-6F * (std::abs(all.low) + std::abs(all.high));
    box.size[i] = (all.high - all.low) / 2 + (leaves.size() > 1 ? rounding : 0);
  }
  const size_t index = mechanism.bounding_boxes.size();
  mechanism.bounding_boxes.emplace_back();
  if (leaves.size() == 1) {
    mechanism.pairs.insert(mechanism.pairs.end(), leaves[0].pairs.begin(), leaves[0].pairs.end());
    box.end_pair = static_cast<int>(mechanism.pairs.size());
  } else {
    const auto axis = std::max_element(box.size.begin(), box.size.end()) - box.size.begin();
    std::stable_sort(leaves.begin(), leaves.end(), [&](const Leaf& a, const Leaf& b) {
      return a.extent[axis].low + a.extent[axis].high < b.extent[axis].low + b.extent[axis].high;
    });
    add_boxes(leaves.first(leaves.size() / 2), mechanism);
    add_boxes(leaves.subspan(leaves.size() / 2), mechanism);
  }
  box.end = static_cast<int>(mechanism.bounding_boxes.size());
  mechanism.bounding_boxes[index] = box;
}

}  // namespace

int ShapeTable::shape(int geom) {
  const auto [entry, is_new] = shape_of_geom_.emplace(geom, mechanism_.shapes.size());
  if (!is_new) return entry->second;
  const ptrdiff_t i = geom;
  const LocalPose pose =
      mechanism_.bodies[m_.geom_bodyid[i]].compose(m_.geom_pos + 3 * i, m_.geom_quat + 4 * i);
  Shape shape{.geom = geom,
              .type = static_cast<mjtGeom>(m_.geom_type[i]),
              .frame = pose.frame,
              .centre = to_floats<3>(pose.position.data()),
              .axes = to_axes(pose),
              .size = to_floats<3>(m_.geom_size + 3 * i),
              .bounding_radius = static_cast<float>(m_.geom_rbound[i]),
              .box_centre = to_floats<3>(m_.geom_aabb + 6 * i),
              .box_size = to_floats<3>(m_.geom_aabb + 6 * i + 3),
              .data = -1};
  const int asset = m_.geom_dataid[i];
  if (shape.type == mjGEOM_MESH) {
    shape.data = hull_of_mesh_.emplace(asset, hull_of_mesh_.size()).first->second;
    if (shape.data == std::ssize(mechanism_.hulls)) mechanism_.hulls.emplace_back(m_, asset);
  } else if (shape.type == mjGEOM_HFIELD) {
    shape.data = field_of_asset_.emplace(asset, field_of_asset_.size()).first->second;
    if (shape.data == std::ssize(mechanism_.height_fields)) {
      mechanism_.height_fields.push_back(make_height_field(m_, asset));
    }
  }
  mechanism_.shapes.push_back(shape);
  return entry->second;
}

void add_group(PairGroup group, const std::vector<Pair>& pairs, Mechanism& mechanism) {
  // A box costs as much to test as a pair, and a plane fits in none.
  const bool has_boxes = pairs.size() > 2;
  std::map<int, Leaf> leaf_of_shape;
  group.first_pair = static_cast<int>(mechanism.pairs.size());
  for (const Pair& pair : pairs) {
    const int other = mechanism.shapes[pair.first].frame == group.node ? pair.second : pair.first;
    if (has_boxes && mechanism.shapes[other].type != mjGEOM_PLANE) {
      leaf_of_shape[other].pairs.push_back(pair);
    } else {
      mechanism.pairs.push_back(pair);
    }
  }
  group.end_pair = static_cast<int>(mechanism.pairs.size());

  std::vector<Leaf> leaves;
  for (auto& [shape, leaf] : leaf_of_shape) {
    leaves.push_back({extent_of(mechanism.shapes[shape]), std::move(leaf.pairs)});
  }
  group.first_box = static_cast<int>(mechanism.bounding_boxes.size());
  if (!leaves.empty()) add_boxes(leaves, mechanism);
  group.end_box = static_cast<int>(mechanism.bounding_boxes.size());
  mechanism.groups.push_back(group);
}

void compute_bounding_spheres(Mechanism& mechanism) {
  std::vector<float> margins(mechanism.shapes.size());
  for (const Pair& pair : mechanism.pairs) {
    for (const int shape : {pair.first, pair.second}) {
      margins[shape] = std::max(margins[shape], pair.margin);
    }
  }
  // Each grows to the smallest sphere that holds itself and the next shape's.
  for (size_t i = 0; i < margins.size(); ++i) {
    const Shape& shape = mechanism.shapes[i];
    auto& [centre, radius] = mechanism.nodes[mechanism.node_of(shape.frame)].bounding_sphere;
    const float own_radius = shape.bounding_radius + margins[i];
    const float distance = std::hypot(shape.centre[0] - centre[0], shape.centre[1] - centre[1],
                                      shape.centre[2] - centre[2]);
    if (radius == 0 || distance + radius <= own_radius) {
      centre = shape.centre;
      radius = own_radius;
    } else if (const float growth = (distance + own_radius - radius) / 2; growth > 0) {
      for (int k = 0; k < 3; ++k) centre[k] += growth / distance * (shape.centre[k] - centre[k]);
      radius += growth;
    }
  }
}

}  // namespace tandem::simd
