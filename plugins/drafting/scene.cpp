// What any drafted scene needs, whichever task it is for.
#include <algorithm>

#include "draft.hpp"
#include "numbers.hpp"

namespace tandem::drafting {
namespace {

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
  if (*most == 0) draft.fail("has no joints; give a legged robot or an arm");
  if (std::count(joints.begin(), joints.end(), *most) > 1) {
    draft.fail("has several robots; name one's top body with --base");
  }
  return static_cast<int>(most - joints.begin());
}

}  // namespace

void find_base(Draft& draft) {
  // A URDF's root and feet are fixed links, which would be merged away.
  draft.spec.get()->compiler.fusestatic = 0;
  // Published inertias often violate the triangle inequality slightly.
  draft.spec.get()->compiler.balanceinertia = 1;
  // <size nkey> alone adds keyframes of the model's own pose.
  if (draft.spec.all(mjOBJ_KEY).empty()) draft.spec.get()->nkey = 0;
  assign_missing_names(draft);
  add_floor_for_pairs(draft);
  draft.recompile();
  draft.base = choose_base(draft);
}

pugi::xml_document scene_document(const Draft& draft) {
  const fs::path scratch = fs::path(draft.file).replace_extension(".scratch");
  draft.spec.save(scratch);
  pugi::xml_document scene;
  scene.load_file(scratch.c_str());
  fs::remove(scratch);
  // Rounding to text may take a flat body's inertia just past the triangle inequality.
  set_attribute(scene.child("mujoco").child("compiler"), "balanceinertia", "true");
  return scene;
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
  // A few iterations may have been enough for the model's own steps, but are not for these.
  mjOption usual;
  mj_defaultOption(&usual);
  if (option.iterations < usual.iterations || option.ls_iterations < usual.ls_iterations) {
    option.iterations = std::max(option.iterations, usual.iterations);
    option.ls_iterations = std::max(option.ls_iterations, usual.ls_iterations);
    draft.notes.emplace_back(
        "Solver: MuJoCo's usual limits of iterations, in place of the model's lower ones.");
  }
}

void set_keyframe(Draft& draft, const char* name) {
  mjSpec* spec = draft.spec.get();
  const std::vector<mjsElement*> keys = draft.spec.all(mjOBJ_KEY);
  mjsKey* key = keys.empty() ? mjs_addKey(spec) : mjs_asKey(keys[0]);
  if (keys.empty()) mjs_setName(key->element, name);
  mjs_setDouble(key->qpos, draft.data->qpos, static_cast<int>(draft.model->nq));
  // The model's own servos hold the pose too, in any program that loads the scene.
  const mjModel& m = *draft.model;
  std::vector<double> ctrl(draft.data->ctrl, draft.data->ctrl + m.nu);
  for (const int joint : draft.joints) {
    const ptrdiff_t actuator = actuator_of(m, joint);
    if (own_servo(m, joint).kp > 0)
      ctrl[actuator] = m.actuator_gear[6 * actuator] * draft.position(joint);
  }
  mjs_setDouble(key->ctrl, ctrl.data(), static_cast<int>(ctrl.size()));
}

bool is_below(const mjModel& m, int body, int top) {
  while (body != top && body != 0) body = m.body_parentid[body];
  return body == top;
}

double clamp_with_margin(const mjModel& m, ptrdiff_t joint, double position) {
  if (!m.jnt_limited[joint]) return position;
  const double low = m.jnt_range[2 * joint];
  const double high = m.jnt_range[2 * joint + 1];
  const double margin = std::min(0.15 * (high - low), 0.25);
  return std::clamp(position, low + margin, high - margin);
}

void apply_pose_flag(Draft& draft) {
  const mjModel& m = *draft.model;
  for (const std::string& part : split_at_commas(draft.flags.text("pose", ""))) {
    const size_t equals = std::min(part.rfind('='), part.size() - 1);
    const int joint = mj_name2id(&m, mjOBJ_JOINT, part.substr(0, equals).c_str());
    const double position = mujoco::to_number(part.substr(equals + 1)).value_or(NAN);
    if (joint < 0 || m.jnt_type[joint] < mjJNT_SLIDE || !std::isfinite(position)) {
      draft.flags.reject("pose",
                         "\"" + part + "\": write a hinge or slide joint's name, = and a number");
    }
    draft.data->qpos[m.jnt_qposadr[joint]] = position;
  }
}

}  // namespace tandem::drafting
