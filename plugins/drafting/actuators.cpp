// Which joints the policy drives, and through which actuators.
#include <algorithm>

#include "draft.hpp"
#include "model.hpp"

namespace tandem::drafting {
namespace {

bool drives_scalar_joint(const mjModel& m, ptrdiff_t actuator) {
  return m.actuator_trntype[actuator] == mjTRN_JOINT &&
         m.actuator_gaintype[actuator] == mjGAIN_FIXED &&
         m.jnt_type[m.actuator_trnid[2 * actuator]] >= mjJNT_SLIDE;
}

// Whether an equality makes the joint follow another.
bool is_follower(const mjModel& m, int joint) {
  for (ptrdiff_t i = 0; i < m.neq; ++i) {
    if (m.eq_type[i] == mjEQ_JOINT && m.eq_active0[i] && m.eq_obj1id[i] == joint) return true;
  }
  return false;
}

void add_motors(Draft& draft) {
  const mjModel& m = *draft.model;
  int count = 0;
  for (int joint = 0; joint < m.njnt; ++joint) {
    const std::string name = draft.name(mjOBJ_JOINT, joint);
    if (m.jnt_type[joint] < mjJNT_SLIDE || !draft.is_robot(m.jnt_bodyid[joint]) ||
        is_follower(m, joint) ||
        std::count(draft.passive_joints.begin(), draft.passive_joints.end(), name) > 0) {
      continue;
    }
    mjsActuator* motor = mjs_addActuator(draft.spec.get(), nullptr);
    motor->trntype = mjTRN_JOINT;
    mjs_setName(motor->element, name.c_str());
    mjs_setString(motor->target, name.c_str());
    ++count;
  }
  draft.notes.push_back("Actuators: it had none, so " + std::to_string(count) +
                        " joints got a motor.");
}

// A servo takes its target at once. A first-order lag is close to a delay of its time constant.
void remove_filters(Draft& draft) {
  const mjModel& m = *draft.model;
  sdk::Texts filtered;
  for (mjsElement* element : draft.spec.all(mjOBJ_ACTUATOR)) {
    mjsActuator& actuator = *mjs_asActuator(element);
    const ptrdiff_t index = mjs_getId(element);
    if (!drives_scalar_joint(m, index) || actuator.dyntype == mjDYN_NONE ||
        actuator.dyntype > mjDYN_FILTEREXACT)
      continue;
    if (actuator.dyntype == mjDYN_INTEGRATOR) {
      // Its activation was the target.
      mju_copy(actuator.ctrlrange, actuator.actrange, 2);
      actuator.ctrllimited = mjLIMITED_AUTO;
    } else {
      draft.lag_seconds = std::max(draft.lag_seconds, actuator.dynprm[0]);
    }
    actuator.dyntype = mjDYN_NONE;
    actuator.actdim = -1;
    actuator.actlimited = mjLIMITED_FALSE;
    mju_zero(actuator.actrange, 2);
    filtered.push_back(draft.name(mjOBJ_JOINT, m.actuator_trnid[2 * index]));
  }
  if (filtered.empty()) return;
  for (mjsElement* key : draft.spec.all(mjOBJ_KEY)) mjs_setDouble(mjs_asKey(key)->act, nullptr, 0);
  draft.notes.push_back(
      "Actuators: the timeconst or other dynamics are taken off those of " + list_some(filtered) +
      (draft.lag_seconds > 0 ? ", and the actions get a delay of up to that long." : "."));
}

}  // namespace

void prepare_actuators(Draft& draft) {
  (draft.model->nactuator == 0 ? add_motors : remove_filters)(draft);
}

int actuator_of(const mjModel& m, int joint) {
  for (ptrdiff_t i = 0; i < m.nactuator; ++i) {
    if (drives_scalar_joint(m, i) && m.actuator_dyntype[i] == mjDYN_NONE &&
        m.actuator_trnid[2 * i] == joint) {
      return static_cast<int>(i);
    }
  }
  return -1;
}

void find_driven_joints(Draft& draft) {
  const mjModel& m = *draft.model;
  sdk::Texts left_out;
  for (int i = 0; i < m.nactuator; ++i) {
    const int joint = m.actuator_trnid[ptrdiff_t{2} * i];
    if (actuator_of(m, joint) == i && draft.is_robot(m.jnt_bodyid[joint])) {
      draft.joints.push_back(joint);
    } else {
      left_out.push_back(draft.name(mjOBJ_ACTUATOR, i));
    }
  }
  std::sort(draft.joints.begin(), draft.joints.end());
  if (draft.joints.empty()) {
    draft.fail("no motor, position or velocity actuator drives a joint of the robot; add some");
  }
  if (left_out.empty()) return;
  draft.notes.push_back(
      "Actuators: the policy drives one for each joint, and these keep a fixed control: " +
      list_some(left_out) + ".");
}

Servo own_servo(const mjModel& m, int joint) {
  const ptrdiff_t i = actuator_of(m, joint);
  if (m.actuator_biastype[i] != mjBIAS_AFFINE) return {0, 0};
  const double squared_gear = m.actuator_gear[6 * i] * m.actuator_gear[6 * i];
  return {0.0 - squared_gear * m.actuator_biasprm[mjNBIAS * i + 1],
          0.0 - squared_gear * m.actuator_biasprm[mjNBIAS * i + 2]};
}

bool has_servos(const Draft& draft) {
  return std::all_of(draft.joints.begin(), draft.joints.end(),
                     [&](int joint) { return own_servo(*draft.model, joint).kp > 0; });
}

double torque_limit(const mjModel& m, int joint) {
  const auto [low, high] = mujoco::servo_limits(m, actuator_of(m, joint)).torque;
  return std::max(-low, high);
}

}  // namespace tandem::drafting
