// Finding the pose in which a robot stands.
#include <algorithm>

#include "draft.hpp"

namespace tandem::drafting {
namespace {

// The distance between two points, seen from the side.
double side_distance(const mjtNum* a, const mjtNum* b) {
  return std::hypot(a[0] - b[0], a[2] - b[2]);
}

// The joint about the y axis that is nearest to the leg's middle, or -1.
int knee_of(const Draft& draft, const Leg& leg) {
  const double middle = (draft.anchor(leg.joints[0])[2] + leg.sole_in_world[2]) / 2;
  const auto from_middle = [&](int joint) { return std::abs(draft.anchor(joint)[2] - middle); };
  int knee = -1;
  for (const int joint : leg.joints) {
    if (draft.model->jnt_type[joint] == mjJNT_HINGE &&
        std::abs(draft.data->xaxis[3 * joint + 1]) > 0.7 &&
        (knee < 0 || from_middle(joint) < from_middle(knee))) {
      knee = joint;
    }
  }
  return knee;
}

// A straight leg is a singularity. A biped's knee points forward and any other's back, unless its
// limits leave more room the other way.
void start_bend(Draft& draft, int knee) {
  constexpr double kRoom = 1.5, kStart = 0.3;
  const mjModel& m = *draft.model;
  double sense = (draft.data->xaxis[3 * knee + 1] > 0) == draft.is_biped() ? 1 : -1;
  const auto room = [&](double towards) {
    return towards * clamp_with_margin(m, knee, towards * kRoom);
  };
  if (room(-sense) > room(sense)) sense = -sense;
  draft.position(knee) = clamp_with_margin(m, knee, draft.position(knee) + sense * kStart);
}

// A leg that swings forward and back at its hip and knee may lie level in the model's own pose.
void lower_level_legs(Draft& draft) {
  for (const Leg& leg : draft.legs) {
    std::vector<int> pitching = leg.joints;
    std::erase_if(pitching, [&](int joint) {
      return draft.model->jnt_type[joint] != mjJNT_HINGE ||
             std::abs(draft.data->xaxis[3 * joint + 1]) < 0.95;
    });
    if (pitching.size() < 2) continue;
    const int hip = pitching[0];
    const auto slant = [&] {
      return std::atan2(leg.sole_in_world[0] - draft.anchor(hip)[0],
                        draft.anchor(hip)[2] - leg.sole_in_world[2]);
    };
    if (std::abs(slant()) < mjPI / 4) continue;
    // The lowest point moves around the foot as the leg turns.
    for (int round = 0; round < 3; ++round) {
      draft.position(hip) += slant() * draft.data->xaxis[3 * hip + 1];
      locate_soles(draft);
    }
  }
}

// Bends each leg that hangs below its hip, by raising its foot vertically.
void bend_legs(Draft& draft) {
  const mjModel& m = *draft.model;
  const double straightness = draft.legs.size() == 2 ? 0.95 : 0.73;
  std::vector<PoseGoal> goals;
  std::vector<int> joints, knees;
  for (const Leg& leg : draft.legs) {
    if (leg.joints.empty()) continue;
    const mjtNum* hip = draft.anchor(leg.joints[0]);
    const mjtNum* sole = leg.sole_in_world.data();
    const double drop = hip[2] - sole[2];
    const int knee = knee_of(draft, leg);
    if (knee < 0 || drop < 0.8 * mju_dist3(hip, sole)) continue;
    const double slack = side_distance(hip, draft.anchor(knee)) +
                         side_distance(draft.anchor(knee), sole) - side_distance(hip, sole);
    PoseGoal& goal = goals.emplace_back(PoseGoal{leg.foot, {}, leg.sole_in_world, {}});
    goal.position[2] = hip[2] - std::min(drop, straightness * (drop + slack));
    if (slack < 0.05 * drop) knees.push_back(knee);
    if (leg.joints.size() >= 4 && leg.joints.back() != knee) {
      goal.point = leg.sole;
      mju_copy4(goal.orientation.emplace().data(), draft.data->xquat + ptrdiff_t{4} * leg.foot);
    }
    // The cranks and rods of a linkage are beside the leg's own chain.
    for (int joint = 0; joint < m.njnt; ++joint) {
      if (m.jnt_type[joint] >= mjJNT_SLIDE && joint != leg.wheel &&
          is_below(m, m.jnt_bodyid[joint], m.jnt_bodyid[leg.joints[0]])) {
        joints.push_back(joint);
      }
    }
  }
  for (const int joint : draft.joints)
    draft.position(joint) = clamp_with_margin(m, joint, draft.position(joint));
  for (const int knee : knees) start_bend(draft, knee);
  solve_pose(draft, joints, goals);

  // A biped's feet go under its centre of mass.
  for (int round = 0; draft.is_biped() && !goals.empty() && round < 3; ++round) {
    mj_comPos(&m, draft.data.get());
    const double ahead = draft.data->subtree_com[ptrdiff_t{3} * draft.base] - goals[0].position[0];
    if (std::abs(ahead) < 0.02 * (draft.base_pose()[2] - goals[0].position[2])) break;
    for (PoseGoal& goal : goals) goal.position[0] += ahead;
    solve_pose(draft, joints, goals);
  }
}

// An arm is a limb beside the body that is no leg. One that sticks out is let down.
void rest_arms(Draft& draft) {
  const mjModel& m = *draft.model;
  mjData& d = *draft.data;
  mj_comPos(&m, &d);
  const double height = draft.base_pose()[2] - draft.legs[0].sole_in_world[2];
  const auto side_of = [&](int joint) {
    const double y = d.subtree_com[3 * m.jnt_bodyid[joint] + 1] - draft.base_pose()[1];
    return place_in_leg(draft, joint) || std::abs(y) < 0.1 * height ? 0 : std::copysign(1, y);
  };
  std::vector<PoseGoal> goals;
  std::vector<int> joints;
  for (const int shoulder : draft.joints) {
    const std::vector<int> above = joint_chain(m, m.jnt_bodyid[shoulder]);
    const auto is_aside = [&](int joint) { return side_of(joint) != 0; };
    if (!is_aside(shoulder) || *std::find_if(above.begin(), above.end(), is_aside) != shoulder)
      continue;
    std::pair<double, int> hand{0, 0};
    for (int body = m.jnt_bodyid[shoulder];
         body < m.nbody && is_below(m, body, m.jnt_bodyid[shoulder]); ++body) {
      hand =
          std::max(hand, {mju_dist3(d.xpos + ptrdiff_t{3} * body, draft.anchor(shoulder)), body});
    }
    const auto [length, body] = hand;
    const mjtNum* top = draft.anchor(shoulder);
    if (length < 0.3 * height || top[2] - d.xpos[3 * body + 2] > 0.55 * length) continue;
    goals.push_back({body,
                     Point{},
                     {top[0], top[1] + 0.3 * length * side_of(shoulder), top[2] - 0.9 * length},
                     {}});
    const std::vector<int> chain = joint_chain(m, body);
    const auto first = std::find(chain.begin(), chain.end(), shoulder);
    joints.insert(joints.end(), first, first + std::min(ptrdiff_t{4}, chain.end() - first));
  }
  solve_pose(draft, joints, goals);
  if (!goals.empty())
    draft.notes.emplace_back("Arms: let down to its sides. Change that with --pose.");
}

// In small steps, so that a linkage stays on its own branch.
void move_to_pose_flag(Draft& draft) {
  const int steps = draft.model->neq > 0 ? 10 : 1;
  const std::vector<mjtNum> start(draft.data->qpos, draft.data->qpos + draft.model->nq);
  apply_pose_flag(draft);
  const std::vector<mjtNum> goal(draft.data->qpos, draft.data->qpos + draft.model->nq);
  for (int step = 1; goal != start && step <= steps; ++step) {
    for (size_t i = 0; i < goal.size(); ++i) {
      if (goal[i] != start[i])
        draft.data->qpos[i] = std::lerp(start[i], goal[i], 1.0 * step / steps);
    }
    close_loops(draft);
  }
}

void measure_height(Draft& draft) {
  set_down(draft);
  for (const Leg& leg : draft.legs)
    draft.height = std::max(draft.height, draft.base_pose()[2] - leg.sole_in_world[2]);
}

}  // namespace

void find_stance(Draft& draft) {
  const bool is_guessed = draft.model->nkey == 0;
  const std::vector<mjtNum> before(draft.data->qpos, draft.data->qpos + draft.model->nq);
  if (is_guessed && draft.is_biped()) rest_arms(draft);
  if (is_guessed) {
    lower_level_legs(draft);
    bend_legs(draft);
  }
  const bool has_moved = !std::equal(before.begin(), before.end(), draft.data->qpos);
  move_to_pose_flag(draft);
  for (const int joint : draft.joints)
    draft.position(joint) = std::round(1000 * draft.position(joint)) / 1000 + 0.0;

  measure_height(draft);
  if (draft.height < 0.01)
    draft.fail("its feet are not below its base; give a standing pose with --pose");
  const bool is_given = draft.has_flag("pose");
  find_mirror(draft, is_guessed && !is_given);
  close_loops(draft);
  draft.height = 0;
  measure_height(draft);
  draft.notes.push_back(std::string("Pose: ") +
                        (!is_guessed ? "the first keyframe's"
                         : has_moved ? "legs bent within any limits"
                                     : "the model's own") +
                        (is_given ? " but for the joints given" : "") +
                        ", set down on the ground. Change it with --pose.");
}

}  // namespace tandem::drafting
