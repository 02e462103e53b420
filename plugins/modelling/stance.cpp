// Finding the pose in which a robot stands.
#include <algorithm>
#include <optional>

#include "draft.hpp"

namespace tandem::modelling {
namespace {

void locate_soles(Draft& draft) {
  const mjModel& m = *draft.model;
  mjData& d = *draft.data;
  mj_kinematics(&m, &d);
  for (Leg& leg : draft.legs) {
    leg.sole_in_world = lowest_point(m, d, leg.foot);
    std::array<double, 3> offset{};
    mju_sub3(offset.data(), leg.sole_in_world.data(), d.xpos + ptrdiff_t{3} * leg.foot);
    mju_mulMatTVec3(leg.sole.data(), d.xmat + ptrdiff_t{9} * leg.foot, offset.data());
  }
}

// Inverse kinematics by damped least squares: (J^T J + 1e-3 I) dq = J^T error. Moves the sole to
// `goal`. A leg with five or more joints also holds its foot at `orientation`.
void solve_leg_ik(Draft& draft, const Leg& leg, const std::array<double, 3>& goal,
                  const mjtNum* orientation) {
  const mjModel& m = *draft.model;
  mjData& d = *draft.data;
  const int rows = leg.joints.size() >= 5 ? 6 : 3;
  const auto count = static_cast<int>(leg.joints.size());
  std::vector<mjtNum> jacobian(6 * m.nv);
  for (int iteration = 0; iteration < 200; ++iteration) {
    mj_kinematics(&m, &d);
    mj_comPos(&m, &d);
    const std::array<double, 3> sole = lowest_point(m, d, leg.foot);
    const mjtNum* quaternion = d.xquat + ptrdiff_t{4} * leg.foot;
    std::array<mjtNum, 6> error{};
    std::array<mjtNum, 3> rotation_error{};
    mju_sub3(error.data(), goal.data(), sole.data());
    mju_subQuat(rotation_error.data(), orientation, quaternion);
    mju_rotVecQuat(&error[3], rotation_error.data(), quaternion);
    mj_jac(&m, &d, jacobian.data(), &jacobian[3 * m.nv], sole.data(), leg.foot);

    std::vector<mjtNum> normal_matrix(static_cast<size_t>(count) * count);
    std::vector<mjtNum> dq(count);
    for (int i = 0; i < count; ++i) {
      normal_matrix[i * count + i] = 1e-3;
      for (ptrdiff_t row = 0; row < rows; ++row) {
        const mjtNum* jacobian_row = &jacobian[row * m.nv];
        const double entry = jacobian_row[m.jnt_dofadr[leg.joints[i]]];
        dq[i] += entry * error[row];
        for (int j = 0; j < count; ++j)
          normal_matrix[i * count + j] += entry * jacobian_row[m.jnt_dofadr[leg.joints[j]]];
      }
    }
    mju_cholFactor(normal_matrix.data(), count, 0);
    mju_cholSolve(dq.data(), normal_matrix.data(), dq.data(), count);
    for (int i = 0; i < count; ++i) {
      mjtNum& position = d.qpos[m.jnt_qposadr[leg.joints[i]]];
      position =
          clamp_with_margin(m, leg.joints[i], position + std::clamp(0.5 * dq[i], -0.05, 0.05));
    }
  }
}

// Bends each leg that hangs below its hip, by raising its foot vertically.
void guess_pose(Draft& draft) {
  const mjModel& m = *draft.model;
  mjData& d = *draft.data;
  locate_soles(draft);
  const std::vector<mjtNum> orientations(d.xquat, d.xquat + 4 * m.nbody);
  std::vector<std::optional<std::array<double, 3>>> goals;
  for (const Leg& leg : draft.legs) {
    const mjtNum* hip = d.xanchor + ptrdiff_t{3} * leg.joints[0];
    const double drop = hip[2] - leg.sole_in_world[2];
    const bool hangs_down = drop > 0.8 * mju_dist3(hip, leg.sole_in_world.data());
    const double lift_fraction = draft.legs.size() == 2 ? 0.05 : 0.27;
    goals.push_back(hangs_down
                        ? std::optional(std::array{leg.sole_in_world[0], leg.sole_in_world[1],
                                                   leg.sole_in_world[2] + lift_fraction * drop})
                        : std::nullopt);
  }
  for (const int joint : draft.joints) {
    mjtNum& position = d.qpos[m.jnt_qposadr[joint]];
    position = clamp_with_margin(m, joint, position);
  }
  for (size_t i = 0; i < goals.size(); ++i) {
    const Leg& leg = draft.legs[i];
    if (!goals[i]) continue;
    // A straight leg is a singularity, so start slightly away from it.
    for (const int joint : leg.joints) d.qpos[m.jnt_qposadr[joint]] += 0.02;
    solve_leg_ik(draft, leg, *goals[i], &orientations[size_t{4} * leg.foot]);
  }
}

}  // namespace

void find_stance(Draft& draft) {
  const mjModel& m = *draft.model;
  mjData& d = *draft.data;
  if (m.nkey == 0) guess_pose(draft);
  apply_pose_flag(draft);
  for (const int joint : draft.joints) {
    mjtNum& position = d.qpos[m.jnt_qposadr[joint]];
    position = std::round(1000 * position) / 1000 + 0.0;
  }

  mjtNum* base = d.qpos + m.jnt_qposadr[m.body_jntadr[draft.base]];
  if (1 - 2 * (base[4] * base[4] + base[5] * base[5]) < 0.9) {
    draft.fail(
        "the z axis of the base does not point up; wrap the robot in a body whose z does, with x "
        "forward");
  }
  base[0] = base[1] = 0;
  locate_soles(draft);
  const auto lower = [](const Leg& a, const Leg& b) {
    return a.sole_in_world[2] < b.sole_in_world[2];
  };
  const double sole =
      std::min_element(draft.legs.begin(), draft.legs.end(), lower)->sole_in_world[2];
  draft.height = base[2] - sole;
  if (draft.height < 0.01)
    draft.fail("its feet are not below its base; give a standing pose with --pose");
  const ptrdiff_t floor = std::find(m.geom_type, m.geom_type + m.ngeom, mjGEOM_PLANE) - m.geom_type;
  if (std::abs(d.geom_xpos[3 * floor + 2]) > 1e-6)
    draft.fail("its floor is not at z = 0; move it there, or remove it");
  base[2] = draft.height;
  draft.notes.push_back(std::string("Pose: ") +
                        (m.nkey > 0 ? "the first keyframe's" : "legs bent within their limits") +
                        ", set down on the floor. Change it with --pose.");
}

}  // namespace tandem::modelling
