// Turning a robot's published file into a scene that it can walk in.
#include <algorithm>
#include <set>
#include <span>

#include "draft.hpp"

namespace tandem::modelling {
namespace {

void make_base_floating(Draft& draft) {
  const mjModel& m = *draft.model;
  const std::string name = draft.name(mjOBJ_BODY, draft.base);
  draft.notes.push_back("Base: " + name);
  if (m.body_jntnum[draft.base] == 0) {
    mjs_setName(mjs_addFreeJoint(mjs_findBody(draft.spec.get(), name.c_str()))->element,
                "floating_base");
    // The keyframes' qpos has no entries for the new joint.
    for (mjsElement* key : draft.spec.all(mjOBJ_KEY)) mjs_delete(draft.spec.get(), key);
    draft.notes.back() += ", which was fixed and got a free joint";
  } else if (m.jnt_type[m.body_jntadr[draft.base]] != mjJNT_FREE) {
    draft.fail("the base \"" + name + "\" is held by joints; replace them with <freejoint/>");
  }
  draft.notes.back() += ". Change it with --base.";
}

void add_floor(Draft& draft) {
  mjsBody* world = mjs_findBody(draft.spec.get(), "world");
  mjsGeom* floor = mjs_addGeom(world, nullptr);
  if (mjs_findElement(draft.spec.get(), mjOBJ_GEOM, "floor") == nullptr)
    mjs_setName(floor->element, "floor");
  floor->type = mjGEOM_PLANE;
  floor->size[2] = 0.1;
  floor->contype = floor->conaffinity = INT32_MAX;
  mjsLight* light = mjs_addLight(world, nullptr);
  light->type = mjLIGHT_DIRECTIONAL;
  light->pos[2] = 4;
  draft.notes.emplace_back("Floor: it had none, so it got a plane.");
}

void exclude_overlaps(Draft& draft) {
  const mjModel& m = *draft.model;
  mjData& d = *draft.data;
  mj_forward(&m, &d);
  std::set<std::pair<int, int>> pairs;
  for (const mjContact& contact : std::span(d.contact, d.ncon)) {
    if (contact.geom[0] < 0 || contact.geom[1] < 0 || contact.dist >= 0) continue;
    const auto [a, b] = std::minmax(m.geom_bodyid[contact.geom[0]], m.geom_bodyid[contact.geom[1]]);
    if (m.body_rootid[a] == draft.base && m.body_rootid[b] == draft.base) pairs.emplace(a, b);
  }
  for (const auto& [a, b] : pairs) {
    mjsExclude* exclude = mjs_addExclude(draft.spec.get());
    mjs_setString(exclude->bodyname1, draft.name(mjOBJ_BODY, a).c_str());
    mjs_setString(exclude->bodyname2, draft.name(mjOBJ_BODY, b).c_str());
  }
  if (!pairs.empty()) {
    draft.notes.push_back("Contacts: " + std::to_string(pairs.size()) +
                          " pairs of bodies overlap as it stands, so they do not collide.");
  }
}

}  // namespace

void complete_scene(Draft& draft) {
  const mjModel& m = *draft.model;
  make_base_floating(draft);
  if (m.nactuator == 0) add_motors(draft);
  if (std::count(m.geom_type, m.geom_type + m.ngeom, mjGEOM_PLANE) == 0) add_floor(draft);
  set_integrator(draft);
  draft.recompile();
  find_actuated_joints(draft);
}

void finish_scene(Draft& draft) {
  mjSpec* spec = draft.spec.get();
  // Without self-collision, a biped's legs learn to pass through each other.
  if (draft.flags.flag("self_collision", draft.legs.size() == 2)) {
    exclude_overlaps(draft);
  } else {
    disable_self_collision(draft);
  }
  for (const Leg& leg : draft.legs) {
    const std::string foot = draft.name(mjOBJ_BODY, leg.foot);
    const std::string name = foot + "_sole";
    mjsElement* old = mjs_findElement(spec, mjOBJ_SITE, name.c_str());
    mjsSite* sole =
        old != nullptr ? mjs_asSite(old) : mjs_addSite(mjs_findBody(spec, foot.c_str()), nullptr);
    mjs_setName(sole->element, name.c_str());
    std::copy(leg.sole.begin(), leg.sole.end(), sole->pos);
  }
  set_keyframe(draft, "standing");
}

}  // namespace tandem::modelling
