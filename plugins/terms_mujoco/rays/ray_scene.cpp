#include "ray_scene.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

namespace tandem::tasks {
namespace {

// Boxes are widened by this, which covers the rounding of a slab test.
constexpr float kBoxMargin = 1e-3F;

// Splits at the median along the longest axis.
void add_subtree(const std::vector<Aabb>& boxes, std::span<int> items, Bvh& bvh) {
  Aabb all = boxes[items[0]];
  for (const int item : items) {
    for (int i = 0; i < 3; ++i) {
      all.low[i] = std::min(all.low[i], boxes[item].low[i] - kBoxMargin);
      all.high[i] = std::max(all.high[i], boxes[item].high[i] + kBoxMargin);
    }
  }
  const size_t index = bvh.nodes.size();
  bvh.nodes.push_back({all, 0, items.size() == 1 ? items[0] : -1});
  if (items.size() > 1) {
    int axis = 0;
    for (int i = 1; i < 3; ++i) {
      if (all.high[i] - all.low[i] > all.high[axis] - all.low[axis]) axis = i;
    }
    const auto centre = [&](int item) { return boxes[item].low[axis] + boxes[item].high[axis]; };
    const size_t half = items.size() / 2;
    std::nth_element(items.begin(), items.begin() + static_cast<ptrdiff_t>(half), items.end(),
                     [&](int a, int b) { return centre(a) < centre(b); });
    add_subtree(boxes, items.first(half), bvh);
    add_subtree(boxes, items.subspan(half), bvh);
  }
  bvh.nodes[index].end = static_cast<int>(bvh.nodes.size());
}

RayMesh read_mesh(const mjModel& m, int id) {
  RayMesh mesh;
  std::vector<Aabb> boxes;
  for (ptrdiff_t face = 0; face < m.mesh_facenum[id]; ++face) {
    auto& corners = mesh.triangles.emplace_back();
    for (int i = 0; i < 3; ++i) {
      const ptrdiff_t vertex =
          m.mesh_vertadr[id] + m.mesh_face[3 * (m.mesh_faceadr[id] + face) + i];
      std::copy_n(m.mesh_vert + 3 * vertex, 3, corners[i].begin());
    }
    Aabb& box = boxes.emplace_back();
    for (int i = 0; i < 3; ++i) {
      std::tie(box.low[i], box.high[i]) =
          std::minmax({corners[0][i], corners[1][i], corners[2][i]});
    }
  }
  mesh.bvh = Bvh(boxes);
  return mesh;
}

RayHeightField read_height_field(const mjModel& m, ptrdiff_t id) {
  const mjtNum* size = m.hfield_size + 4 * id;
  RayHeightField field{m.hfield_nrow[id], m.hfield_ncol[id], static_cast<float>(size[3]), {}};
  const size_t points = static_cast<size_t>(field.rows) * field.columns;
  for (const float elevation : std::span(m.hfield_data + m.hfield_adr[id], points)) {
    field.heights.push_back(static_cast<float>(elevation * size[2]));
  }
  return field;
}

Aabb world_box(const mjModel& m, const RayShape& shape) {
  const mjtNum* local = m.geom_aabb + ptrdiff_t{6} * shape.geom;  // its centre, then half sizes
  Aabb box{};
  for (int row = 0; row < 3; ++row) {
    double centre = shape.pose.position[row];
    double half_size = 0;
    for (int i = 0; i < 3; ++i) {
      centre += shape.pose.rotation[3 * row + i] * local[i];
      half_size += std::abs(shape.pose.rotation[3 * row + i]) * local[3 + i];
    }
    box.low[row] = static_cast<float>(centre - half_size);
    box.high[row] = static_cast<float>(centre + half_size);
  }
  return box;
}

}  // namespace

RigidTransform RigidTransform::of(const double* position, const double* quaternion) {
  RigidTransform transform{vector_at(position)};
  mju_quat2Mat(transform.rotation.data(), quaternion);
  return transform;
}

RigidTransform RigidTransform::operator*(const RigidTransform& other) const {
  RigidTransform product{position, {}};
  for (int row = 0; row < 3; ++row) {
    for (int i = 0; i < 3; ++i) {
      product.position[row] += rotation[3 * row + i] * other.position[i];
      for (int column = 0; column < 3; ++column) {
        product.rotation[3 * row + column] +=
            rotation[3 * row + i] * other.rotation[3 * i + column];
      }
    }
  }
  return product;
}

RigidTransform RigidTransform::inverse() const {
  RigidTransform inverse;
  for (int row = 0; row < 3; ++row) {
    for (int i = 0; i < 3; ++i) {
      inverse.rotation[3 * row + i] = rotation[3 * i + row];
      inverse.position[row] -= rotation[3 * i + row] * position[i];
    }
  }
  return inverse;
}

Bvh::Bvh(const std::vector<Aabb>& items) {
  std::vector<int> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  if (!items.empty()) add_subtree(items, order, *this);
}

RayScene::RayScene(const mjModel& m, const std::vector<int>& geoms) {
  std::map<int, int> mesh_places;
  std::vector<Aabb> boxes;
  for (const ptrdiff_t geom : geoms) {
    RayShape shape{static_cast<int>(geom),
                   m.geom_type[geom] == mjGEOM_SDF ? mjGEOM_MESH : m.geom_type[geom],
                   {},
                   static_cast<float>(m.geom_rbound[geom]),
                   RigidTransform::of(m.geom_pos + 3 * geom, m.geom_quat + 4 * geom),
                   m.geom_bodyid[geom]};
    const ptrdiff_t id = m.geom_dataid[geom];
    const bool is_field = shape.type == mjGEOM_HFIELD;
    std::copy_n(is_field ? m.hfield_size + 4 * id : m.geom_size + 3 * geom, 3, shape.size.begin());
    if (is_field) {
      shape.data = static_cast<int>(height_fields.size());
      height_fields.push_back(read_height_field(m, id));
    } else if (shape.type == mjGEOM_MESH) {
      const auto [place, is_new] = mesh_places.emplace(id, meshes.size());
      if (is_new) meshes.push_back(read_mesh(m, place->first));
      shape.data = place->second;
    }
    const bool is_in_bvh = shape.body == 0 && shape.type != mjGEOM_PLANE && !is_field;
    (is_in_bvh ? fixed : others).push_back(shape);
    if (is_in_bvh) boxes.push_back(world_box(m, shape));
  }
  fixed_bvh = Bvh(boxes);
}

}  // namespace tandem::tasks
