// Where a foot meets the ground.
#include <algorithm>

#include "draft.hpp"

namespace tandem::drafting {
namespace {

// A primitive's support function, in the geom's frame. For a face or edge that is nearly
// perpendicular to `direction`, it returns the middle.
Point support_point(const mjModel& m, ptrdiff_t geom, const Point& direction) {
  const mjtNum* size = m.geom_size + 3 * geom;
  const auto side = [&](int axis, double half) {
    return std::abs(direction[axis]) < 0.05 ? 0 : std::copysign(half, direction[axis]);
  };
  Point point{};
  switch (m.geom_type[geom]) {
    case mjGEOM_BOX:
      return {side(0, size[0]), side(1, size[1]), side(2, size[2])};
    case mjGEOM_ELLIPSOID:
      for (int i = 0; i < 3; ++i) point[i] = size[i] * direction[i];
      mju_normalize3(point.data());
      return {size[0] * point[0], size[1] * point[1], size[2] * point[2]};
    case mjGEOM_CYLINDER: {
      const double radial = std::hypot(direction[0], direction[1]);
      const double scale = radial < 0.05 ? 0 : size[0] / radial;
      return {scale * direction[0], scale * direction[1], side(2, size[1])};
    }
    default:
      mju_scl3(point.data(), direction.data(), size[0]);
      if (m.geom_type[geom] == mjGEOM_CAPSULE) point[2] += side(2, size[1]);
      return point;
  }
}

// In the world frame: a mesh's vertices, or a primitive's lowest point.
void add_low_points(const mjModel& m, const mjData& d, ptrdiff_t geom, std::vector<Point>& points) {
  const mjtNum* axes = d.geom_xmat + 9 * geom;
  const auto add = [&](const Point& local) {
    Point& point = points.emplace_back();
    mju_mulMatVec3(point.data(), axes, local.data());
    mju_addTo3(point.data(), d.geom_xpos + 3 * geom);
  };
  if (m.geom_type[geom] != mjGEOM_MESH)
    return add(support_point(m, geom, {-axes[6], -axes[7], -axes[8]}));
  const int mesh = m.geom_dataid[geom];
  for (ptrdiff_t i = 0; i < m.mesh_vertnum[mesh]; ++i) {
    const float* vertex = m.mesh_vert + 3 * (m.mesh_vertadr[mesh] + i);
    add({vertex[0], vertex[1], vertex[2]});
  }
}

// The lowest of the bodies that are fixed to a joint's, such as a frame that marks the sole.
int lowest_body(const Draft& draft, int joint) {
  const mjModel& m = *draft.model;
  int lowest = m.jnt_bodyid[joint];
  for (int body = lowest; body < m.nbody; ++body) {
    if (m.body_weldid[body] == m.jnt_bodyid[joint] &&
        draft.data->xpos[3 * body + 2] < draft.data->xpos[3 * lowest + 2]) {
      lowest = body;
    }
  }
  return lowest;
}

// A plate, or on a leg with no ankle a ball. `length` is the leg's.
void add_sole(Draft& draft, int joint, double length) {
  const mjModel& m = *draft.model;
  const ptrdiff_t body = lowest_body(draft, joint);
  const bool has_ankle = joint_chain(m, m.jnt_bodyid[joint]).size() >= 4;
  const mjtNum* origin = draft.data->xpos + 3 * body;
  const double drop = std::max(0.0, origin[2] - draft.anchor(joint)[2] + 0.08 * length);
  const Point centre = has_ankle ? Point{0.04 * length, 0, 0.01 * length - drop} : Point{};
  mjsGeom& sole = *mjs_addGeom(draft.spec_body(static_cast<int>(body)), nullptr);
  sole.type = has_ankle ? mjGEOM_BOX : mjGEOM_SPHERE;
  mju_scl3(sole.size, (has_ankle ? Point{0.14, 0.06, 0.01} : Point{0.05, 0, 0}).data(), length);
  mju_mulMatTVec3(sole.pos, draft.data->xmat + 9 * body, centre.data());
  mju_negQuat(sole.quat, draft.data->xquat + 4 * body);
  sole.contype = sole.conaffinity = 1;
  sole.mass = 0;
}

}  // namespace

Point lowest_point(const mjModel& m, const mjData& d, int body) {
  // Points within this height of the lowest are part of the sole.
  constexpr double kHeightTolerance = 0.003;
  std::vector<Point> points;
  for (int geom = m.body_geomadr[body]; geom < m.body_geomadr[body] + m.body_geomnum[body];
       ++geom) {
    if (can_collide(m, geom)) add_low_points(m, d, geom, points);
  }
  Point sole{0, 0, INFINITY};
  for (const Point& point : points) sole[2] = std::min(sole[2], point[2]);
  std::erase_if(points, [&](const Point& point) { return point[2] > sole[2] + kHeightTolerance; });
  for (int axis = 0; axis < 2 && !points.empty(); ++axis) {
    const auto [low, high] =
        std::minmax_element(points.begin(), points.end(),
                            [&](const Point& a, const Point& b) { return a[axis] < b[axis]; });
    sole[axis] = ((*low)[axis] + (*high)[axis]) / 2;
  }
  return sole;
}

void locate_soles(Draft& draft) {
  const mjModel& m = *draft.model;
  mjData& d = *draft.data;
  mj_kinematics(&m, &d);
  for (Leg& leg : draft.legs) {
    leg.sole_in_world = lowest_point(m, d, leg.foot);
    std::array<double, 3> offset{};
    mju_sub3(offset.data(), leg.sole_in_world.data(), d.xpos + ptrdiff_t{3} * leg.foot);
    mju_mulMatTVec3(leg.sole.data(), d.xmat + ptrdiff_t{9} * leg.foot, offset.data());
  }
}

void add_missing_soles(Draft& draft) {
  const mjModel& m = *draft.model;
  const auto length = [&](int joint) {
    return draft.anchor(joint_chain(m, m.jnt_bodyid[joint])[0])[2] -
           draft.data->xpos[3 * lowest_body(draft, joint) + 2];
  };
  std::vector<int> ends = last_joints(draft);
  double longest = 0;
  for (const int joint : ends) longest = std::max(longest, length(joint));
  std::erase_if(ends, [&](int joint) { return length(joint) < 0.7 * longest; });
  const auto is_on_an_end = [&](int geom) {
    return std::any_of(ends.begin(), ends.end(), [&](int joint) {
      return m.jnt_bodyid[joint] == m.body_weldid[m.geom_bodyid[geom]];
    });
  };
  std::vector<mjsGeom*> drawn;
  for (mjsElement* geom : draft.spec.all(mjOBJ_GEOM)) {
    if (!is_on_an_end(mjs_getId(geom))) continue;
    if (can_collide(m, mjs_getId(geom))) return;
    drawn.push_back(mjs_asGeom(geom));
  }
  if (ends.size() < 2 || longest <= 0) return;
  for (mjsGeom* geom : drawn) geom->contype = geom->conaffinity = 1;
  if (drawn.empty()) {
    for (const int joint : ends) add_sole(draft, joint, longest);
  }
  draft.notes.emplace_back(
      drawn.empty() ? "Feet: they had no shapes, so each got one from the leg's length. Correct "
                      "those in the scene."
                    : "Feet: they had no collision shapes, so their visual ones collide.");
  const std::vector<mjtNum> pose(draft.data->qpos, draft.data->qpos + m.nq);
  draft.recompile();
  std::copy(pose.begin(), pose.end(), draft.data->qpos);
  mj_kinematics(draft.model.get(), draft.data.get());
}

}  // namespace tandem::drafting
