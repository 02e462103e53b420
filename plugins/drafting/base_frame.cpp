// Giving a robot a base in its trunk, with x forward and z up. Heights, commands and the mirror are
// all in that frame.
#include <algorithm>
#include <sstream>

#include "draft.hpp"

namespace tandem::drafting {
namespace {

// Turns the base about its origin, in the world's axes.
void turn_base(Draft& draft, const Point& axis, double angle) {
  std::array<mjtNum, 4> turn{};
  mju_axisAngle2Quat(turn.data(), axis.data(), angle);
  mju_mulQuat(draft.base_pose() + 3, turn.data(), draft.base_pose() + 3);
  locate_soles(draft);
}

int hip_of(const Leg& leg) { return leg.joints.empty() ? leg.wheel : leg.joints[0]; }

// 1 if the first of two legs is named as the left one, -1 as the right one, or else 0. Such names
// first differ in an L and an R.
int named_side(const Draft& draft) {
  const std::string first = draft.name(mjOBJ_JOINT, hip_of(draft.legs[0]));
  const std::string second = draft.name(mjOBJ_JOINT, hip_of(draft.legs[1]));
  const auto [a, b] = std::mismatch(first.begin(), first.end(), second.begin(), second.end());
  if (a == first.end() || b == second.end()) return 0;
  const std::string letters{static_cast<char>(std::tolower(*a)),
                            static_cast<char>(std::tolower(*b))};
  return letters == "lr" ? 1 : letters == "rl" ? -1 : 0;
}

// Two legs or wheels are side by side. Their names tell front from back, or else the feet, which
// reach further ahead of their ankles than behind.
void face_forward(Draft& draft) {
  if (draft.legs.size() != 2 || draft.has_flag("feet")) return;
  const auto across = [&](int axis) {
    return draft.anchor(hip_of(draft.legs[0]))[axis] - draft.anchor(hip_of(draft.legs[1]))[axis];
  };
  if (std::abs(across(0)) > 2 * std::abs(across(1))) turn_base(draft, {0, 0, 1}, -mjPI / 2);
  if (const int side = named_side(draft); side != 0) {
    if (side * across(1) < 0) turn_base(draft, {0, 0, 1}, mjPI);
    return;
  }
  const Leg& leg = draft.legs[0];
  if (leg.joints.size() < 4) return;
  const double length = draft.anchor(leg.joints[0])[2] - leg.sole_in_world[2];
  if (leg.sole_in_world[0] < draft.anchor(leg.joints.back())[0] - 0.02 * length)
    turn_base(draft, {0, 0, 1}, mjPI);
}

// The centre of mass of the bodies that are fixed to the base.
Point trunk_centre(const Draft& draft) {
  const mjModel& m = *draft.model;
  Point moment{};
  double mass = 0;
  for (ptrdiff_t body = draft.base; body < m.nbody; ++body) {
    if (m.body_weldid[body] != draft.base) continue;
    mju_addToScl3(moment.data(), draft.data->xipos + 3 * body, m.body_mass[body]);
    mass += m.body_mass[body];
  }
  mju_scl3(moment.data(), moment.data(), 1 / mass);
  return moment;
}

std::string attribute_text(const mjtNum* values, int count) {
  std::ostringstream text;
  text.precision(12);
  for (int i = 0; i < count; ++i) text << (i > 0 ? " " : "") << values[i];
  return text.str();
}

// Moves the free joint to a new body around the base, at `origin` and in the world's axes. The spec
// cannot give a body a new parent, so this edits its text.
void wrap_base(Draft& draft, const Point& origin) {
  const std::string old_name = draft.name(mjOBJ_BODY, draft.base);
  const std::string joint = draft.name(mjOBJ_JOINT, draft.model->body_jntadr[draft.base]);
  std::string name = "base";
  while (mjs_findBody(draft.spec.get(), name.c_str()) != nullptr) name += "_frame";
  Point offset{};
  mju_sub3(offset.data(), draft.base_pose(), origin.data());
  const std::string orientation = attribute_text(draft.base_pose() + 3, 4);
  mju_copy3(draft.base_pose(), origin.data());
  mju_unit4(draft.base_pose() + 3);
  // Later keyframes place the old base.
  const std::vector<mjsElement*> keys = draft.spec.all(mjOBJ_KEY);
  for (size_t i = 1; i < keys.size(); ++i) mjs_delete(draft.spec.get(), keys[i]);
  if (!keys.empty()) set_keyframe(draft, "");

  const pugi::xml_document scene = scene_document(draft);
  const pugi::xml_node world = scene.child("mujoco").child("worldbody");
  pugi::xml_node old = world.find_node([&](pugi::xml_node node) {
    return node.name() == std::string("body") && node.attribute("name").value() == old_name;
  });
  for (const char* kind : {"joint", "freejoint"}) old.remove_child(kind);
  for (const char* form : {"euler", "axisangle", "xyaxes", "zaxis"}) old.remove_attribute(form);
  set_attribute(old, "pos", attribute_text(offset.data(), 3));
  set_attribute(old, "quat", orientation);
  pugi::xml_node wrapper = old.parent().insert_child_before("body", old);
  set_attribute(wrapper, "name", name);
  set_attribute(wrapper, "pos", attribute_text(origin.data(), 3));
  set_attribute(wrapper.append_child("freejoint"), "name", joint);
  wrapper.append_move(old);

  draft.spec = mujoco::Spec(draft.spec.path(), xml_text(scene));
  draft.recompile();
  draft.base = mj_name2id(draft.model.get(), mjOBJ_BODY, name.c_str());
  mj_resetDataKeyframe(draft.model.get(), draft.data.get(), 0);
  mj_kinematics(draft.model.get(), draft.data.get());
  draft.notes.push_back("Base frame: that of " + old_name +
                        " is not in the trunk with x forward and z up, so the new body " + name +
                        " holds it. Observations and commands are in that body's axes.");
}

}  // namespace

// Legs are the heaviest limbs, so the limbs' directions are weighted by mass.
void stand_upright(Draft& draft) {
  const mjModel& m = *draft.model;
  mj_resetDataKeyframe(&m, draft.data.get(), 0);
  mj_kinematics(&m, draft.data.get());
  Point up{};
  double total = 0;
  for (const int joint : last_joints(draft)) {
    const std::vector<int> chain = joint_chain(m, m.jnt_bodyid[joint]);
    double mass = 0;
    for (const int link : chain) mass += m.body_mass[m.jnt_bodyid[link]];
    Point limb{};
    mju_sub3(limb.data(), draft.anchor(chain[0]), draft.anchor(joint));
    mju_addToScl3(up.data(), limb.data(), mass);
    total += mass * mju_norm3(limb.data());
  }
  const bool has_wheels = std::any_of(draft.joints.begin(), draft.joints.end(), [&](int joint) {
    return joint_chain(m, m.jnt_bodyid[joint]).size() == 1 &&
           m.body_subtreemass[m.jnt_bodyid[joint]] == m.body_mass[m.jnt_bodyid[joint]];
  });
  // Only y is taken for another up: CAD programs and animation use it.
  if (m.nkey == 0 && !has_wheels && up[1] > 0.15 * total && up[1] > 3 * std::abs(up[2]))
    turn_base(draft, {1, 0, 0}, mjPI / 2);
}

bool reframe_base(Draft& draft) {
  face_forward(draft);
  const mjtNum* pose = draft.base_pose();
  double middle = 0;  // between the hips, along y
  for (const Leg& leg : draft.legs)
    middle += draft.anchor(hip_of(leg))[1] / static_cast<double>(draft.legs.size());
  const double ground = draft.legs[0].sole_in_world[2];
  const double hip_height = draft.anchor(hip_of(draft.legs[0]))[2] - ground;
  Point origin{pose[0], pose[1], pose[2]};
  const bool is_low = origin[2] - ground < 0.5 * hip_height;
  // A keyframe may lean the trunk, or face it anywhere.
  const bool is_tilted = 1 - 2 * (pose[4] * pose[4] + pose[5] * pose[5]) < 0.9;
  const bool is_turned = draft.model->nkey == 0 && std::abs(pose[3]) < 0.99;
  const bool is_aside = std::abs(pose[3]) > 0.99 && draft.legs.size() % 2 == 0 &&
                        std::abs(origin[1] - middle) > 0.01 * hip_height;
  if (!is_low && !is_tilted && !is_turned && !is_aside) return false;
  if (is_low) origin = trunk_centre(draft);
  origin[1] = middle;
  wrap_base(draft, origin);
  return true;
}

}  // namespace tandem::drafting
