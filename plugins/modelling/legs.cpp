// Finding a robot's legs.
#include <algorithm>
#include <map>
#include <sstream>

#include "draft.hpp"

namespace tandem::modelling {
namespace {

using Point = std::array<double, 3>;

// The support function, in the geom's frame. For a face or edge that is nearly perpendicular to
// `direction`, it returns the middle.
Point support_point(const mjModel& m, ptrdiff_t geom, const Point& direction) {
  const mjtNum* size = m.geom_size + 3 * geom;
  const auto side = [&](int axis, double half) {
    return std::abs(direction[axis]) < 0.05 ? 0 : std::copysign(half, direction[axis]);
  };
  Point point{};
  switch (m.geom_type[geom]) {
    case mjGEOM_MESH: {
      const int mesh = m.geom_dataid[geom];
      for (ptrdiff_t i = 0; i < m.mesh_vertnum[mesh]; ++i) {
        const float* stored = m.mesh_vert + 3 * (m.mesh_vertadr[mesh] + i);
        const Point vertex{stored[0], stored[1], stored[2]};
        if (i == 0 ||
            mju_dot3(vertex.data(), direction.data()) > mju_dot3(point.data(), direction.data()))
          point = vertex;
      }
      return point;
    }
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

bool can_collide(const mjModel& m, int geom) {
  return (m.geom_contype[geom] | m.geom_conaffinity[geom]) != 0 ||
         std::count(m.pair_geom1, m.pair_geom1 + m.npair, geom) != 0 ||
         std::count(m.pair_geom2, m.pair_geom2 + m.npair, geom) != 0;
}

std::vector<int> joint_chain(const Draft& draft, int body) {
  std::vector<int> chain;
  for (; body != 0; body = draft.model->body_parentid[body]) {
    for (auto joint = draft.joints.rbegin(); joint != draft.joints.rend(); ++joint) {
      if (draft.model->jnt_bodyid[*joint] == body) chain.insert(chain.begin(), *joint);
    }
  }
  return chain;
}

// For each limb with two or more actuated joints, the body whose colliding geom is farthest from
// the last joint.
std::vector<int> end_effectors(const Draft& draft) {
  const mjModel& m = *draft.model;
  const mjData& d = *draft.data;
  std::vector<bool> has_child_joint(m.njnt);
  for (const int joint : draft.joints) {
    const std::vector<int> chain = joint_chain(draft, m.jnt_bodyid[joint]);
    for (size_t i = 0; i + 1 < chain.size(); ++i) has_child_joint[chain[i]] = true;
  }
  std::map<int, std::pair<double, int>> ends;  // by the last joint
  for (int geom = 0; geom < m.ngeom; ++geom) {
    const int body = m.geom_bodyid[geom];
    const std::vector<int> chain = joint_chain(draft, body);
    if (chain.size() < 2 || has_child_joint[chain.back()] || !can_collide(m, geom)) continue;
    const double distance =
        mju_dist3(d.geom_xpos + ptrdiff_t{3} * geom, d.xanchor + ptrdiff_t{3} * chain.back());
    ends[chain.back()] = std::max(ends[chain.back()], {distance, body});
  }
  std::vector<int> bodies;
  for (const auto& [joint, end] : ends) bodies.push_back(end.second);
  return bodies;
}

// The end effectors that are at least 70% as far below the base as the lowest one.
std::vector<int> guess_feet(const Draft& draft) {
  const auto depth = [&](int body) {
    return draft.data->xpos[3 * draft.base + 2] - lowest_point(*draft.model, *draft.data, body)[2];
  };
  std::vector<int> feet = end_effectors(draft);
  double deepest = 0;
  for (const int body : feet) deepest = std::max(deepest, depth(body));
  std::erase_if(feet, [&](int body) { return depth(body) < 0.7 * deepest; });
  if (feet.empty() || feet.size() % 2 != 0) {
    draft.fail("found " + std::to_string(feet.size()) +
               " feet, and expected pairs; name their bodies with --feet A,B,...");
  }
  return feet;
}

}  // namespace

sdk::Texts split_at_commas(const std::string& text) {
  sdk::Texts parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream >> std::ws, part, ',');) {
    parts.push_back(part.substr(0, part.find_last_not_of(' ') + 1));
  }
  return parts;
}

std::string join_with_commas(const sdk::Texts& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

Point lowest_point(const mjModel& m, const mjData& d, int body) {
  // Points within this height of the lowest are averaged, such as the corners of a sole.
  constexpr double kHeightTolerance = 0.003;
  std::vector<Point> points;
  double lowest = INFINITY;
  for (ptrdiff_t geom = m.body_geomadr[body]; geom < m.body_geomadr[body] + m.body_geomnum[body];
       ++geom) {
    if (!can_collide(m, static_cast<int>(geom))) continue;
    const mjtNum* axes = d.geom_xmat + 9 * geom;
    Point& point = points.emplace_back();
    mju_mulMatVec3(point.data(), axes,
                   support_point(m, geom, {-axes[6], -axes[7], -axes[8]}).data());
    mju_addTo3(point.data(), d.geom_xpos + 3 * geom);
    lowest = std::min(lowest, point[2]);
  }
  std::erase_if(points, [&](const Point& point) { return point[2] > lowest + kHeightTolerance; });
  Point mean{};
  for (const Point& point : points)
    mju_addToScl3(mean.data(), point.data(), 1.0 / static_cast<double>(points.size()));
  return {mean[0], mean[1], lowest};
}

void find_legs(Draft& draft) {
  const mjModel& m = *draft.model;
  mj_resetDataKeyframe(&m, draft.data.get(), 0);
  mj_kinematics(&m, draft.data.get());
  std::vector<int> feet;
  for (const std::string& name : split_at_commas(draft.flags.text("feet", ""))) {
    const int body = mj_name2id(&m, mjOBJ_BODY, name.c_str());
    if (body < 0 || joint_chain(draft, body).empty() ||
        std::isinf(lowest_point(m, *draft.data, body)[2])) {
      draft.flags.reject(
          "feet",
          "\"" + name + "\" is no body with a driven joint above it and a shape that collides");
    }
    feet.push_back(body);
  }
  if (feet.empty()) feet = guess_feet(draft);
  sdk::Texts names;
  for (const int foot : feet) {
    draft.legs.push_back({foot, joint_chain(draft, foot), {}, {}});
    names.push_back(draft.name(mjOBJ_BODY, foot));
  }
  draft.notes.push_back("Feet: " + join_with_commas(names) + ". Change them with --feet.");
}

}  // namespace tandem::modelling
