// Turning a robot's published file into a scene that it can walk in.
#include <algorithm>

#include "draft.hpp"

namespace tandem::drafting {
namespace {

void make_base_floating(Draft& draft) {
  const mjModel& m = *draft.model;
  const std::string name = draft.name(mjOBJ_BODY, draft.base);
  draft.notes.push_back("Base: " + name);
  if (m.body_jntnum[draft.base] == 0) {
    mjs_setName(mjs_addFreeJoint(draft.spec_body(draft.base))->element, "floating_base");
    // The keyframes' qpos has no entries for the new joint.
    for (mjsElement* key : draft.spec.all(mjOBJ_KEY)) mjs_delete(draft.spec.get(), key);
    draft.notes.back() += ", which was fixed and got a free joint";
  } else if (m.jnt_type[m.body_jntadr[draft.base]] != mjJNT_FREE) {
    draft.fail("the base \"" + name + "\" is held by joints; replace them with <freejoint/>");
  }
  draft.notes.back() += ". Change it with --base.";
}

}  // namespace

void complete_scene(Draft& draft) {
  provide_ground(draft);
  prepare_actuators(draft);
  make_base_floating(draft);
  set_integrator(draft);
  draft.recompile();
  find_driven_joints(draft);
}

void finish_scene(Draft& draft) {
  mjSpec* spec = draft.spec.get();
  if (!draft.flags.flag("self_collision", draft.is_biped())) {
    disable_self_collision(draft);
  } else if (!draft.has_flag("self_collision")) {
    collide_legs_only(draft);
  }
  sdk::Texts feet;
  for (const Leg& leg : draft.legs) feet.push_back(draft.name(mjOBJ_BODY, leg.foot));
  draft.notes.push_back("Feet: " + join_with_commas(feet) + ". Change them with --feet.");
  if (draft.rolls()) let_casters_slide(draft);
  name_foot_geoms(draft);
  for (const Leg& leg : draft.legs) {
    const std::string foot = draft.name(mjOBJ_BODY, leg.foot);
    const std::string name = foot + "_sole";
    mjsElement* old = mjs_findElement(spec, mjOBJ_SITE, name.c_str());
    mjsSite* sole =
        old != nullptr ? mjs_asSite(old) : mjs_addSite(draft.spec_body(leg.foot), nullptr);
    mjs_setName(sole->element, name.c_str());
    std::copy(leg.sole.begin(), leg.sole.end(), sole->pos);
  }
  set_keyframe(draft, "standing");
  draft.recompile();
  mj_resetDataKeyframe(draft.model.get(), draft.data.get(), 0);
  exclude_overlaps(draft);
}

}  // namespace tandem::drafting
