// Finding a robot's legs and wheels.
#include <algorithm>

#include "draft.hpp"

namespace tandem::drafting {
namespace {

double sole_height(const Draft& draft, int body) {
  return lowest_point(*draft.model, *draft.data, body)[2];
}

// A driven hinge that can turn many times, about a level axis through the middle of a round geom.
bool is_wheel_joint(const Draft& draft, ptrdiff_t joint, int body) {
  const mjModel& m = *draft.model;
  const mjData& d = *draft.data;
  const mjtNum* axis = d.xaxis + 3 * joint;
  if (m.jnt_type[joint] != mjJNT_HINGE || std::abs(axis[2]) > 0.5 ||
      actuator_of(m, static_cast<int>(joint)) < 0 ||
      (m.jnt_limited[joint] && m.jnt_range[2 * joint + 1] - m.jnt_range[2 * joint] < 20 * mjPI)) {
    return false;
  }
  const double radius = draft.anchor(joint)[2] - sole_height(draft, body);
  for (ptrdiff_t geom = m.body_geomadr[body]; geom < m.body_geomadr[body] + m.body_geomnum[body];
       ++geom) {
    Point offset{}, from_axis{};
    mju_sub3(offset.data(), d.geom_xpos + 3 * geom, draft.anchor(joint));
    mju_cross(from_axis.data(), offset.data(), axis);
    if (can_collide(m, static_cast<int>(geom)) && m.geom_type[geom] != mjGEOM_BOX &&
        mju_norm3(from_axis.data()) < 0.1 * radius && m.geom_rbound[geom] > 0.9 * radius) {
      return true;
    }
  }
  return false;
}

// Of the bodies that are fixed to a joint's, the one whose colliding geom is farthest from it,
// unless another reaches lower. -1 if none collides.
int end_effector(const Draft& draft, int joint) {
  constexpr double kLower = 0.003;
  const mjModel& m = *draft.model;
  std::pair<double, int> farthest{-1, -1}, lowest{HUGE_VAL, -1};
  for (int geom = 0; geom < m.ngeom; ++geom) {
    const int body = m.geom_bodyid[geom];
    if (m.body_weldid[body] != m.jnt_bodyid[joint] || !can_collide(m, geom)) continue;
    farthest = std::max(
        farthest,
        {mju_dist3(draft.data->geom_xpos + ptrdiff_t{3} * geom, draft.anchor(joint)), body});
    lowest = std::min(lowest, {sole_height(draft, body), body});
  }
  if (farthest.second < 0) return -1;
  return lowest.first < sole_height(draft, farthest.second) - kLower ? lowest.second
                                                                     : farthest.second;
}

size_t shared_joints(const std::vector<int>& a, const std::vector<int>& b) {
  return std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
}

// The ends of the limbs that reach at least 70% as far below their hips' level as the lowest one.
// Of a limb with several ends, such as toes or the rod of a linkage, the lowest.
std::vector<int> guess_feet(const Draft& draft) {
  const mjModel& m = *draft.model;
  std::vector<int> ends;
  for (const int joint : last_joints(draft)) {
    const int body = end_effector(draft, joint);
    if (body < 0) continue;
    const std::vector<int> chain = joint_chain(m, body);
    const bool is_driven =
        std::any_of(chain.begin(), chain.end(), [&](int one) { return actuator_of(m, one) >= 0; });
    if (is_driven && (chain.size() >= 2 || is_wheel_joint(draft, joint, body)))
      ends.push_back(body);
  }
  std::stable_sort(ends.begin(), ends.end(),
                   [&](int a, int b) { return sole_height(draft, a) < sole_height(draft, b); });
  std::vector<int> feet;
  for (const int body : ends) {
    const double lowest = sole_height(draft, ends[0]);
    const double hip = draft.anchor(joint_chain(m, ends[0])[0])[2];
    const std::vector<int> chain = joint_chain(m, body);
    const auto is_on_same_limb = [&](int foot) {
      return 2 * shared_joints(chain, joint_chain(m, foot)) > chain.size();
    };
    if (hip - sole_height(draft, body) >= 0.7 * (hip - lowest) &&
        std::none_of(feet.begin(), feet.end(), is_on_same_limb)) {
      feet.push_back(body);
    }
  }
  std::sort(feet.begin(), feet.end());
  return feet;
}

// A first keyframe that puts fewer feet down than the model's own pose is not how it stands.
void drop_unfit_keyframes(Draft& draft) {
  const mjModel& m = *draft.model;
  const std::vector<mjtNum> keyframe(draft.data->qpos, draft.data->qpos + m.nq);
  const auto count_feet = [&](const mjtNum* qpos) {
    std::copy_n(qpos, m.nq, draft.data->qpos);
    mj_kinematics(&m, draft.data.get());
    return guess_feet(draft).size();
  };
  const size_t own = count_feet(m.qpos0);
  if (own <= count_feet(keyframe.data()) || own % 2 != 0) return;
  draft.notes.push_back("Keyframes: left out, since the first does not stand on all " +
                        std::to_string(own) + " feet. To keep them, name the feet with --feet.");
  for (mjsElement* key : draft.spec.all(mjOBJ_KEY)) mjs_delete(draft.spec.get(), key);
  draft.recompile();
  mj_kinematics(draft.model.get(), draft.data.get());
}

}  // namespace

std::vector<int> joint_chain(const mjModel& m, int body) {
  std::vector<int> chain;
  for (; body != 0; body = m.body_parentid[body]) {
    for (int joint = m.body_jntadr[body] + m.body_jntnum[body] - 1;
         joint >= std::max(m.body_jntadr[body], 0); --joint) {
      if (m.jnt_type[joint] >= mjJNT_SLIDE) chain.insert(chain.begin(), joint);
    }
  }
  return chain;
}

std::vector<int> last_joints(const Draft& draft) {
  const mjModel& m = *draft.model;
  std::vector<int> joints;
  for (int joint = 0; joint < m.njnt; ++joint) {
    const int last_dof =
        (joint + 1 < m.njnt ? m.jnt_dofadr[joint + 1] : static_cast<int>(m.nv)) - 1;
    if (draft.is_robot(m.jnt_bodyid[joint]) && !joint_chain(m, m.jnt_bodyid[joint]).empty() &&
        std::count(m.dof_parentid, m.dof_parentid + m.nv, last_dof) == 0) {
      joints.push_back(joint);
    }
  }
  return joints;
}

void find_legs(Draft& draft) {
  add_missing_soles(draft);
  if (draft.model->nkey > 0 && !draft.has_flag("feet")) drop_unfit_keyframes(draft);
  const mjModel& m = *draft.model;
  std::vector<int> feet;
  for (const std::string& name : split_at_commas(draft.flags.text("feet", ""))) {
    const int body = mj_name2id(&m, mjOBJ_BODY, name.c_str());
    if (body < 0 || !draft.is_robot(body) || joint_chain(m, body).empty() ||
        std::isinf(sole_height(draft, body))) {
      draft.flags.reject(
          "feet",
          "\"" + name + "\" is no body with a driven joint above it and a shape that collides");
    }
    feet.push_back(body);
  }
  if (feet.empty()) {
    feet = guess_feet(draft);
    if (feet.empty() || feet.size() % 2 != 0) {
      draft.fail("found " + std::to_string(feet.size()) +
                 " feet, and expected pairs; name their bodies with --feet A,B,...");
    }
  }

  // A waist carries every leg, and is part of none.
  size_t waist = feet.size() > 1 ? SIZE_MAX : 0;
  for (const int foot : feet) {
    const std::vector<int> chain = joint_chain(m, foot);
    waist = std::min({waist, shared_joints(chain, joint_chain(m, feet[0])), chain.size() - 1});
  }
  draft.legs.clear();
  for (const int foot : feet) {
    std::vector<int> chain = joint_chain(m, foot);
    chain.erase(chain.begin(), chain.begin() + static_cast<ptrdiff_t>(waist));
    const int wheel = is_wheel_joint(draft, chain.back(), foot) ? chain.back() : -1;
    if (wheel >= 0) chain.pop_back();
    draft.legs.push_back({foot, chain, wheel, {}, {}});
  }
  locate_soles(draft);
}

}  // namespace tandem::drafting
