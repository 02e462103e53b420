// What a robot stands on.
#include <algorithm>

#include "draft.hpp"

namespace tandem::drafting {
namespace {

void add_floor(Draft& draft, const std::string& name) {
  mjsBody* world = mjs_findBody(draft.spec.get(), "world");
  mjsGeom* floor = mjs_addGeom(world, nullptr);
  if (mjs_findElement(draft.spec.get(), mjOBJ_GEOM, name.c_str()) == nullptr)
    mjs_setName(floor->element, name.c_str());
  // The model's defaults are for its robot.
  floor->type = mjGEOM_PLANE;
  floor->size[0] = floor->size[1] = 0;
  floor->size[2] = 0.1;
  floor->group = 0;
  floor->condim = 3;
  floor->contype = floor->conaffinity = INT32_MAX;
  mjsLight* light = mjs_addLight(world, nullptr);
  light->type = mjLIGHT_DIRECTIONAL;
  light->pos[2] = 4;
  draft.notes.emplace_back("Floor: it had none, so it got a plane.");
}

struct Surface {
  int geom = -1;
  double height = -HUGE_VAL;
};

// The highest fixed geom under a point. Planes have no edge, whatever size they are drawn at.
Surface surface_under(const Draft& draft, double x, double y) {
  constexpr double kAbove = 1e3;
  const mjModel& m = *draft.model;
  const mjData& d = *draft.data;
  const Point start{x, y, kAbove}, down{0, 0, -1}, endless{};
  Surface highest;
  for (int geom = 0; geom < m.ngeom; ++geom) {
    const int body = m.geom_bodyid[geom];
    if (m.body_treeid[body] >= 0 || draft.is_robot(body) || !can_collide(m, geom)) continue;
    const ptrdiff_t i = geom;
    const int type = m.geom_type[i];
    const double distance =
        type == mjGEOM_HFIELD ? mj_rayHfield(&m, &d, geom, start.data(), down.data(), nullptr)
        : type == mjGEOM_MESH
            ? mj_rayMesh(&m, &d, geom, start.data(), down.data(), nullptr)
            : mju_rayGeom(d.geom_xpos + 3 * i, d.geom_xmat + 9 * i,
                          type == mjGEOM_PLANE ? endless.data() : m.geom_size + 3 * i, start.data(),
                          down.data(), type, nullptr);
    // A solid above the base is a roof.
    const bool is_roof = type > mjGEOM_HFIELD && kAbove - distance > d.xipos[3 * draft.base + 2];
    if (distance >= 0 && !is_roof && kAbove - distance > highest.height)
      highest = {geom, kAbove - distance};
  }
  return highest;
}

}  // namespace

// A robot's file may leave its floor to a scene that includes it.
void add_floor_for_pairs(Draft& draft) {
  for (mjsElement* element : draft.spec.all(mjOBJ_PAIR)) {
    const mjsPair& pair = *mjs_asPair(element);
    for (const char* name : {mjs_getString(pair.geomname1), mjs_getString(pair.geomname2)}) {
      if (mjs_findElement(draft.spec.get(), mjOBJ_GEOM, name) == nullptr)
        return add_floor(draft, name);
    }
  }
}

void provide_ground(Draft& draft) {
  mj_resetDataKeyframe(draft.model.get(), draft.data.get(), 0);
  mj_kinematics(draft.model.get(), draft.data.get());
  const mjtNum* base = draft.data->xpos + ptrdiff_t{3} * draft.base;
  if (surface_under(draft, base[0], base[1]).geom < 0) add_floor(draft, "floor");
}

void set_down(Draft& draft) {
  locate_soles(draft);
  double clearance = HUGE_VAL;
  for (const Leg& leg : draft.legs) {
    const auto [x, y, z] = leg.sole_in_world;
    const Surface surface = surface_under(draft, x, y);
    if (z - surface.height >= clearance) continue;
    clearance = z - surface.height;
    draft.ground = surface.geom;
  }
  if (draft.ground < 0)
    draft.fail("no ground is under its feet; move it, or remove the fixed geoms");
  draft.base_pose()[2] -= clearance;
  locate_soles(draft);
}

}  // namespace tandem::drafting
