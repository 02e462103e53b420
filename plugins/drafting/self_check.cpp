// Simulating a draft before it is written.
#include <algorithm>
#include <span>

#include "model.hpp"
#include "task_file.hpp"

namespace tandem::drafting {
namespace {

// A servo at its torque limit has no implicit damping. It is then stable only if the joint's
// inertia is over kd * timestep / 2, which a light link with no rotor's armature may lack.
double missing_armature(const Draft& draft, size_t index) {
  const mjModel& m = *draft.model;
  const int dof = m.jnt_dofadr[draft.joints[index]];
  const double missing = draft.servos[index].kd * m.opt.timestep - 1 / m.dof_invweight0[dof];
  return missing > 0 && m.dof_armature[dof] == 0 ? rounded(missing) : 0;
}

// The scene as training will run it, with every action at zero.
struct Trial {
  explicit Trial(const Draft& draft)
      : model(mj_copyModel(nullptr, draft.model.get()), mj_deleteModel),
        data(mj_makeData(model.get()), mj_deleteData) {
    for (size_t i = 0; i < draft.joints.size(); ++i) {
      actuators.push_back(actuator_of(*model, draft.joints[i]));
      mujoco::make_servo(*model, {actuators[i], draft.servos[i].kp, draft.servos[i].kd},
                         draft.is_wheel(draft.joints[i]));
      model->dof_armature[model->jnt_dofadr[draft.joints[i]]] += missing_armature(draft, i);
    }
    mj_setConst(model.get(), data.get());
    model->opt.disableflags |= mjDSBL_AUTORESET | mjDSBL_SENSOR;
    reset(draft);
  }

  void reset(const Draft& draft) {
    mj_resetDataKeyframe(model.get(), data.get(), 0);
    mju_copy(data->qpos, draft.data->qpos, static_cast<int>(model->nq));
    for (size_t i = 0; i < actuators.size(); ++i) {
      data->ctrl[actuators[i]] =
          draft.is_wheel(draft.joints[i]) ? 0 : draft.position(draft.joints[i]);
    }
  }

  mujoco::ModelPointer model;
  mujoco::DataPointer data;
  std::vector<int> actuators;
};

constexpr int kStandingSteps = 600;

// It must keep 80% of its height, and turn by less than 15 degrees.
bool stands(const Draft& draft) {
  const Trial trial(draft);
  const mjtNum* start = draft.base_pose();
  const mjtNum* pose = trial.data->qpos + (start - draft.data->qpos);
  for (int step = 0; step < kStandingSteps; ++step) {
    mj_step(trial.model.get(), trial.data.get());
    Point turn{};
    mju_subQuat(turn.data(), pose + 3, start + 3);
    if (!(std::hypot(turn[0], turn[1]) < 15 * mjPI / 180 &&
          start[2] - pose[2] < 0.2 * draft.height))
      return false;
  }
  return true;
}

// Raises the robot if a link other than a foot starts in the ground, and names any other overlap.
void check_overlaps(Draft& draft) {
  constexpr double kTolerance = 1e-3;
  const mjModel& m = *draft.model;
  mjData& d = *draft.data;
  mj_forward(&m, &d);
  std::pair<double, int> deepest{-kTolerance, -1};
  sdk::Texts overlaps;
  for (const mjContact& contact : std::span(d.contact, d.ncon)) {
    const auto [a, b] = contact.geom;
    if (contact.dist > -kTolerance || a < 0 || b < 0) continue;
    const int own = m.geom_bodyid[draft.is_robot(m.geom_bodyid[a]) ? a : b];
    const std::string pair = draft.name(mjOBJ_GEOM, a) + " and " + draft.name(mjOBJ_GEOM, b);
    if (!draft.is_robot(own)) continue;
    if (a == draft.ground || b == draft.ground) {
      deepest = std::min(deepest, {contact.dist, own});
    } else if (std::count(overlaps.begin(), overlaps.end(), pair) == 0) {
      overlaps.push_back(pair);
    }
  }
  if (!overlaps.empty()) {
    draft.notes.push_back("Warning: these geoms start inside each other: " + list_some(overlaps) +
                          ". Give another pose with --pose, or change the scene.");
  }
  if (deepest.second < 0) return;
  draft.base_pose()[2] -= deepest.first;
  set_keyframe(draft, "");
  draft.notes.push_back(
      "Warning: " + draft.name(mjOBJ_BODY, deepest.second) + " reaches " +
      Json(rounded(-deepest.first)).dump() +
      " m below the soles, so the robot starts that much higher. See --feet and --pose.");
}

// With no gravity and no contacts, each action must move its joint.
void drop_stuck_joints(Draft& draft) {
  constexpr double kPush = 0.1, kLeastMotion = 1e-3;
  constexpr int kSteps = 20;
  Trial trial(draft);
  trial.model->opt.disableflags |= mjDSBL_GRAVITY | mjDSBL_CONTACT;
  const auto moves = [&](size_t index) {
    std::array<double, 2> reached{};
    for (const int side : {0, 1}) {
      trial.reset(draft);
      trial.data->ctrl[trial.actuators[index]] += side == 0 ? kPush : -kPush;
      for (int step = 0; step < kSteps; ++step) mj_step(trial.model.get(), trial.data.get());
      reached[side] = trial.data->qpos[trial.model->jnt_qposadr[draft.joints[index]]];
    }
    return std::abs(reached[0] - reached[1]) >
           (draft.is_wheel(draft.joints[index]) ? 0 : kLeastMotion);
  };
  sdk::Texts stuck;
  std::vector<int> moving;
  for (size_t i = 0; i < draft.joints.size(); ++i) {
    if (moves(i)) {
      moving.push_back(draft.joints[i]);
    } else {
      stuck.push_back(draft.name(mjOBJ_JOINT, draft.joints[i]));
    }
  }
  if (stuck.empty()) return;
  if (moving.empty())
    draft.fail(
        "no action moves a joint; check the actuators' limits and the joints' friction, or give "
        "--kp");
  draft.notes.push_back("Warning: an action does not move these joints, so they are not driven: " +
                        list_some(stuck) + ". Check their limits and friction, or give --kp.");
  draft.joints = moving;
  if (!draft.mirror) return;
  std::erase_if(draft.notes, [](const std::string& note) { return note.starts_with("Mirror: "); });
  draft.mirror.reset();
  find_mirror(draft, false);
}

void add_armature(Draft& draft) {
  int count = 0;
  for (size_t i = 0; i < draft.joints.size(); ++i) {
    const double missing = missing_armature(draft, i);
    if (missing == 0) continue;
    const std::string name = draft.name(mjOBJ_JOINT, draft.joints[i]);
    mjs_asJoint(mjs_findElement(draft.spec.get(), mjOBJ_JOINT, name.c_str()))->armature = missing;
    ++count;
  }
  if (count == 0) return;
  draft.notes.push_back("Armature: " + std::to_string(count) +
                        " joints had none and were too light for their servos, so they got some. "
                        "Put the rotors' own in the scene.");
}

}  // namespace

void check_draft(Draft& draft) {
  check_overlaps(draft);
  choose_servos(draft, 1);
  drop_stuck_joints(draft);
  for (const double stiffening : {1.0, 1.4, 2.0, 3.0, 4.5}) {
    choose_servos(draft, stiffening);
    draft.is_standing = stands(draft);
    if (draft.is_standing || draft.keeps_gains || draft.has_flag("kp")) break;
  }
  if (!draft.is_standing) choose_servos(draft, 1);
  add_armature(draft);
  draft.notes.emplace_back(draft.keeps_gains
                               ? "Gains: the model's. Change them with --kp and --kd."
                               : "Gains: unless given or the model's, from its weight, height, "
                                 "inertias and torque limits. Change them with --kp and --kd.");
  draft.notes.emplace_back(
      draft.is_standing
          ? "Check: with no action it stands for 3 s, and each action moves its joint."
          : "Warning: with no action it falls or sags, so a policy must first learn to balance. "
            "Try --kp or --pose.");
}

}  // namespace tandem::drafting
