// Turning a robot's published file into a scene that it can walk in.
#include <algorithm>
#include <set>
#include <span>

#include "draft.hpp"

namespace tandem::modelling {
namespace {

std::string name_of(mjsElement* element) { return mjs_getString(mjs_getName(element)); }

void assign_missing_names(Draft& draft) {
  for (const mjtObj type : {mjOBJ_BODY, mjOBJ_JOINT}) {
    int number = 0;
    for (mjsElement* element : draft.spec.all(type)) {
      if (!name_of(element).empty()) continue;
      std::string name;
      do {
        name = mju_type2Str(type) + std::to_string(++number);
      } while (mjs_findElement(draft.spec.get(), type, name.c_str()) != nullptr);
      mjs_setName(element, name.c_str());
    }
    if (number > 0) {
      draft.notes.push_back(std::string("Names: each unnamed ") + mju_type2Str(type) +
                            " got a number.");
    }
  }
}

// The body that --base names, or else the root of the kinematic tree with the most joints.
int choose_base(const Draft& draft) {
  const mjModel& m = *draft.model;
  if (const std::string name = draft.flags.text("base", ""); !name.empty()) {
    const int body = mj_name2id(&m, mjOBJ_BODY, name.c_str());
    if (body <= 0 || m.body_parentid[body] != 0) {
      draft.flags.reject("base", "name a body that lies directly in <worldbody>");
    }
    return body;
  }
  std::vector<int> joints(m.nbody);
  for (int joint = 0; joint < m.njnt; ++joint) ++joints[m.body_rootid[m.jnt_bodyid[joint]]];
  const auto most = std::max_element(joints.begin(), joints.end());
  if (*most == 0) draft.fail("has no joints; give a legged robot");
  if (std::count(joints.begin(), joints.end(), *most) > 1) {
    draft.fail("has several robots; name one's top body with --base");
  }
  return static_cast<int>(most - joints.begin());
}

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

void add_motors(Draft& draft) {
  const mjModel& m = *draft.model;
  for (int joint = 0; joint < m.njnt; ++joint) {
    if (m.jnt_type[joint] != mjJNT_HINGE && m.jnt_type[joint] != mjJNT_SLIDE) continue;
    mjsActuator* motor = mjs_addActuator(draft.spec.get(), nullptr);
    motor->trntype = mjTRN_JOINT;
    mjs_setName(motor->element, draft.name(mjOBJ_JOINT, joint).c_str());
    mjs_setString(motor->target, draft.name(mjOBJ_JOINT, joint).c_str());
  }
  draft.notes.emplace_back(
      "Actuators: it had none, so each joint got one, within the joint's effort limit.");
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

// PD servos need implicit damping, and the timestep must divide the control period of 0.02 s.
void set_integrator(Draft& draft) {
  mjOption& option = draft.spec.get()->option;
  if (option.timestep != 0.005 || option.integrator != mjINT_IMPLICITFAST) {
    draft.notes.emplace_back(
        "Physics: steps of 0.005 s with implicitfast, in place of the model's own.");
  }
  option.timestep = 0.005;
  option.integrator = mjINT_IMPLICITFAST;
}

void find_actuated_joints(Draft& draft) {
  const mjModel& m = *draft.model;
  std::set<int> actuated;
  for (ptrdiff_t i = 0; i < m.nactuator; ++i) {
    const int joint = m.actuator_trnid[2 * i];
    if (m.actuator_trntype[i] == mjTRN_JOINT && m.actuator_dyntype[i] == mjDYN_NONE &&
        m.actuator_gaintype[i] == mjGAIN_FIXED && m.jnt_type[joint] >= mjJNT_SLIDE &&
        m.body_rootid[m.jnt_bodyid[joint]] == draft.base) {
      actuated.insert(joint);
    }
  }
  if (actuated.empty())
    draft.fail("no motor or position actuator drives a joint of the robot; add some");
  draft.joints.assign(actuated.begin(), actuated.end());
}

// The simd engine supports few pairs of geom types, but most types against a plane.
void disable_self_collision(Draft& draft) {
  const mjModel& m = *draft.model;
  for (mjsElement* element : draft.spec.all(mjOBJ_GEOM)) {
    mjsGeom* geom = mjs_asGeom(element);
    if ((geom->contype | geom->conaffinity) == 0) continue;
    if (m.body_rootid[m.geom_bodyid[mjs_getId(element)]] == draft.base) {
      geom->contype = 1;
      geom->conaffinity = 0;
    } else {
      geom->contype &= ~1;
      geom->conaffinity |= 1;
    }
  }
  draft.notes.emplace_back(
      "Contacts: the robot does not collide with itself, which trains far faster. Change that with "
      "--set self_collision=true.");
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
  // A URDF's root and feet are fixed links, which would be merged away.
  draft.spec.get()->compiler.fusestatic = 0;
  // Published inertias often violate the triangle inequality slightly.
  draft.spec.get()->compiler.balanceinertia = 1;
  assign_missing_names(draft);
  draft.recompile();
  draft.base = choose_base(draft);
  const mjModel& m = *draft.model;
  make_base_floating(draft);
  if (m.nactuator == 0) add_motors(draft);
  if (std::count(m.geom_type, m.geom_type + m.ngeom, mjGEOM_PLANE) == 0) add_floor(draft);
  set_integrator(draft);
  draft.recompile();
  find_actuated_joints(draft);
}

void finish_scene(Draft& draft) {
  const mjModel& m = *draft.model;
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
  const std::vector<mjsElement*> keys = draft.spec.all(mjOBJ_KEY);
  mjsKey* key = keys.empty() ? mjs_addKey(spec) : mjs_asKey(keys[0]);
  if (keys.empty()) mjs_setName(key->element, "standing");
  mjs_setDouble(key->qpos, draft.data->qpos, static_cast<int>(m.nq));
}

}  // namespace tandem::modelling
