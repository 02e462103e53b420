// The draft "reaching": the tip of an arm on a fixed base follows goals that it can reach.
#include <algorithm>

#include "task_file.hpp"

namespace tandem::drafting {
namespace {

bool is_actuated(const mjModel& m, int joint) {
  for (ptrdiff_t i = 0; i < m.nactuator; ++i) {
    if (m.actuator_trntype[i] == mjTRN_JOINT && m.actuator_trnid[2 * i] == joint) return true;
  }
  return false;
}

// The body's children that have a joint, or a descendant with one.
std::vector<int> branches(const mjModel& m, int body) {
  std::vector<int> found;
  for (int child = body + 1; child < m.nbody; ++child) {
    const auto is_in_child = [&](int other) { return is_below(m, other, child); };
    if (m.body_parentid[child] == body &&
        std::any_of(m.jnt_bodyid, m.jnt_bodyid + m.njnt, is_in_child)) {
      found.push_back(child);
    }
  }
  return found;
}

// Where the chain from the base ends, or first divides.
int end_of_chain(const mjModel& m, int body) {
  while (branches(m, body).size() == 1) body = branches(m, body)[0];
  return body;
}

// The hand's sites; or else its links' origins and the ends of its geoms' longest axes.
std::pair<int, Point> farthest_point(const mjModel& m, const mjData& d, int hand) {
  std::pair<int, Point> best{-1, {}};
  double farthest = -1;
  const auto consider = [&](int site, const mjtNum* point) {
    const double distance = mju_dist3(point, d.xpos + ptrdiff_t{3} * m.body_weldid[hand]);
    if (distance > farthest) best = {site, {point[0], point[1], point[2]}};
    farthest = std::max(farthest, distance);
  };
  const auto is_hand = [&](int body) { return m.body_weldid[body] == m.body_weldid[hand]; };
  for (int site = 0; site < m.nsite; ++site) {
    if (!is_hand(m.site_bodyid[site]) || mj_id2name(&m, mjOBJ_SITE, site) == nullptr) continue;
    consider(site, d.site_xpos + ptrdiff_t{3} * site);
  }
  if (best.first >= 0) return best;
  for (ptrdiff_t body = 1; body < m.nbody; ++body) {
    if (is_below(m, static_cast<int>(body), hand)) consider(-1, d.xpos + 3 * body);
  }
  for (ptrdiff_t geom = 0; geom < m.ngeom; ++geom) {
    if (!is_hand(m.geom_bodyid[geom])) continue;
    const mjtNum* box = m.geom_aabb + 6 * geom;
    const ptrdiff_t axis = std::max_element(box + 3, box + 6) - (box + 3);
    for (const int sign : {-1, 1}) {
      Point local{box[0], box[1], box[2]};
      Point point{};
      local[axis] += sign * box[3 + axis];
      mju_mulMatVec3(point.data(), d.geom_xmat + 9 * geom, local.data());
      mju_addTo3(point.data(), d.geom_xpos + 3 * geom);
      consider(-1, point.data());
    }
  }
  return best;
}

struct Tip {
  std::string frame;
  int body;
  double height;
};

Tip named_tip(const Draft& draft, const std::string& name) {
  const mjModel& m = *draft.model;
  const int site = mj_name2id(&m, mjOBJ_SITE, name.c_str());
  const int body = site >= 0 ? m.site_bodyid[site] : mj_name2id(&m, mjOBJ_BODY, name.c_str());
  if (body < 0 || m.body_rootid[body] != draft.base)
    draft.flags.reject("tip", "name a site or a body of the arm");
  return {(site >= 0 ? "site:" : "body:") + name, body,
          site >= 0 ? draft.data->site_xpos[3 * site + 2] : draft.data->xpos[3 * body + 2]};
}

Tip find_tip(Draft& draft) {
  if (const std::string name = draft.flags.text("tip", ""); !name.empty())
    return named_tip(draft, name);
  const mjModel& m = *draft.model;
  const mjData& d = *draft.data;
  const int hand = end_of_chain(m, draft.base);
  const auto [site, point] = farthest_point(m, d, hand);
  if (site >= 0) return {"site:" + draft.name(mjOBJ_SITE, site), hand, point[2]};
  mjsSite* added = mjs_addSite(draft.spec_body(hand), nullptr);
  const std::string name = draft.name(mjOBJ_BODY, hand) + "_tip";
  mjs_setName(added->element, name.c_str());
  Point offset{};
  mju_sub3(offset.data(), point.data(), d.xpos + ptrdiff_t{3} * hand);
  mju_mulMatTVec3(added->pos, d.xmat + ptrdiff_t{9} * hand, offset.data());
  return {"site:" + name, hand, point[2]};
}

// A critically damped servo of 3 Hz, made stiffer if gravity, friction or damping would hold it
// back.
void add_arm_gains(Draft& draft, Json& robot) {
  constexpr double kFrequency = 2 * mjPI * 3, kSag = 0.1;
  const mjModel& m = *draft.model;
  const mjData& d = *draft.data;
  const double given_kp = draft.flags.number("kp", 0, sdk::kNotNegative);
  const double given_kd = draft.flags.number("kd", 0, sdk::kNotNegative);
  if (given_kp == 0 && has_servos(draft)) {
    draft.notes.emplace_back("Gains: the model's. Change them with --kp and --kd.");
    if (given_kd > 0) robot["kd"] = given_kd;
    return;
  }
  for (const ptrdiff_t joint : draft.joints) {
    const int dof = m.jnt_dofadr[joint];
    const ptrdiff_t body = m.jnt_bodyid[joint];
    const double lever = m.jnt_type[joint] == mjJNT_HINGE
                             ? mju_dist3(d.subtree_com + 3 * body, d.xanchor + 3 * joint)
                             : 1;
    const double load =
        m.body_subtreemass[body] * mju_norm3(m.opt.gravity) * lever + 5 * m.dof_frictionloss[dof];
    const double kp = given_kp > 0 ? given_kp
                                   : std::max({m.dof_M0[dof] * kFrequency * kFrequency, load / kSag,
                                               m.dof_damping[dof] * kFrequency});
    robot["kp"].push_back(rounded(kp));
    robot["kd"].push_back(given_kd > 0 ? given_kd : rounded(2 * std::sqrt(kp * m.dof_M0[dof])));
  }
  draft.notes.emplace_back(
      "Gains: unless given, from each joint's inertia and load. Change them with --kp and --kd.");
}

// 1 rad or 0.3 m to each side, or as far as the farther limit.
double spread_of(const mjModel& m, ptrdiff_t joint, double position) {
  const double most = m.jnt_type[joint] == mjJNT_HINGE ? 1 : 0.3;
  if (!m.jnt_limited[joint]) return most;
  return rounded(std::min(
      most, std::max(position - m.jnt_range[2 * joint], m.jnt_range[2 * joint + 1] - position)));
}

Json make_reaching_task(Draft& draft, const Tip& tip) {
  const mjModel& m = *draft.model;
  Json task = Json::parse(R"json({
    "format": 1, "control_dt": 0.04, "episode_seconds": 4, "robot": {"model": ""}, "action": {},
    "commands": {"goal": {"term": "reachable", "resample_seconds": 2}},
    "events": {"reset_joints": {"position": [-0.1, 0.1]}},
    "rewards": {"distance": {"expr": "", "weight": -4}, "close": {"expr": "", "weight": 2},
                "action_rate": {"weight": -0.1}},
    "scores": {"distance": {"expr": "", "at_end": true}, "success": {"expr": "", "at_end": true}},
    "observations": {"actor": {"joint_pos": {}, "joint_vel": {"scale": 0.2}, "last_action": {},
                               "goal": {"expr": "command('goal')"}, "to_goal": {"expr": ""}}},
    "presets": {"default": {"ppo": {"envs": 512, "iterations": 400, "algorithm": {
      "actor_hidden": [128, 64], "critic_hidden": [128, 64], "optimizer": "muon",
      "learning_rate": 0.004, "decay_iterations": 400, "final_rate_share": 0.05, "epochs": 2,
      "minibatches": 6, "gamma": 0.95, "lambda": 0.8, "initial_sigma": 0.4, "entropy_weight": 0}}}}})json");
  Json& goal = task["commands"]["goal"];
  Json arm_joints;
  for (const int joint : draft.joints) {
    const double position = draft.data->qpos[m.jnt_qposadr[joint]];
    const bool moves_tip = is_below(m, tip.body, m.jnt_bodyid[joint]);
    task["robot"]["joints"].push_back(draft.name(mjOBJ_JOINT, joint));
    goal["spread"].push_back(moves_tip ? spread_of(m, joint, position) : 0);
    if (!moves_tip) continue;
    arm_joints.push_back(draft.name(mjOBJ_JOINT, joint));
    task["action"]["scale"].push_back(goal["spread"].back());
  }
  if (arm_joints.empty()) draft.fail("no actuator moves the tip; name another with --tip");
  if (arm_joints.size() < draft.joints.size()) {
    task["action"]["joints"] = arm_joints;
    draft.notes.emplace_back("Joints: those that do not move the tip are held still.");
  }
  add_arm_gains(draft, task["robot"]);
  add_delay(draft, task["action"]);
  goal["frame"] = tip.frame;
  for (ptrdiff_t geom = 0; geom < m.ngeom; ++geom) {
    if (m.geom_type[geom] != mjGEOM_PLANE || draft.data->geom_xmat[9 * geom + 8] < 0.99) continue;
    goal["lowest"] =
        std::floor(100 * std::min(draft.data->geom_xpos[3 * geom + 2] + 0.1, tip.height - 0.005)) /
        100;
  }

  const char quote = tip.frame.find('\'') == std::string::npos ? '\'' : '"';
  const std::string error = "command('goal') - pos(" + (quote + tip.frame + quote) + ")";
  const std::string distance = "norm(" + error + ")";
  task["rewards"]["distance"]["expr"] = task["scores"]["distance"]["expr"] = distance;
  task["rewards"]["close"]["expr"] = "exp(-" + distance + " / 0.05)";
  task["scores"]["success"]["expr"] = distance + " < 0.04";
  task["observations"]["actor"]["to_goal"]["expr"] = error;
  return task;
}

}  // namespace

bool is_fixed_arm(const Draft& draft) {
  const mjModel& m = *draft.model;
  const int hand = end_of_chain(m, draft.base);
  int joints = 0;
  for (int joint = 0; joint < m.njnt; ++joint) {
    if (!is_below(m, hand, m.jnt_bodyid[joint])) continue;
    // A planar walker's base hangs on passive slides.
    const bool is_passive = m.nactuator > 0 && !is_actuated(m, joint);
    if (m.jnt_type[joint] == mjJNT_FREE || (m.jnt_bodyid[joint] == draft.base && is_passive))
      return false;
    joints += m.jnt_bodyid[joint] == hand && hand == draft.base ? 0 : 1;
  }
  return joints >= 2 || branches(m, hand).empty();
}

void write_reaching_task(Draft& draft) {
  if (draft.model->body_jntnum[draft.base] > 0 &&
      draft.model->jnt_type[draft.model->body_jntadr[draft.base]] == mjJNT_FREE) {
    draft.fail("its base has a free joint; remove that to reach, or use --kind walking");
  }
  draft.notes.push_back("Task: reaching, for an arm on the fixed base " +
                        draft.name(mjOBJ_BODY, draft.base) + ". Change it with --kind walking.");
  prepare_actuators(draft);
  set_integrator(draft);
  draft.recompile();
  find_driven_joints(draft);

  const mjModel& m = *draft.model;
  mjData& d = *draft.data;
  if (m.nkey > 0) mj_resetDataKeyframe(&m, &d, 0);
  for (const int joint : draft.joints) {
    double& position = d.qpos[m.jnt_qposadr[joint]];
    if (m.nkey == 0) position = clamp_with_margin(m, joint, position);
  }
  apply_pose_flag(draft);
  close_loops(draft);
  mj_kinematics(&m, &d);
  mj_comPos(&m, &d);
  const Tip tip = find_tip(draft);
  draft.notes.push_back("Tip: " + tip.frame + ". Change it with --tip.");
  draft.notes.emplace_back(
      "Goals: where the tip is with each joint within its \"spread\" of the first keyframe.");
  if (!draft.flags.flag("self_collision", false)) disable_self_collision(draft);
  set_keyframe(draft, "home");

  Json task = make_reaching_task(draft, tip);
  task["robot"]["model"] = save_scene(draft);
  save_task(draft, task);
}

}  // namespace tandem::drafting
