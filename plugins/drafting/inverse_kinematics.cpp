// Inverse kinematics by damped least squares: (J^T J + 1e-3 I) dq = J^T error.
#include <algorithm>

#include "draft.hpp"

namespace tandem::drafting {

void solve_pose(Draft& draft, const std::vector<int>& joints, const std::vector<PoseGoal>& goals) {
  constexpr int kIterations = 200;
  constexpr double kDamping = 1e-3, kLargestStep = 0.05, kEqualityWeight = 10;
  // A shallow copy, whose only constraints are its equalities.
  mjModel m = *draft.model;
  m.opt.jacobian = mjJAC_DENSE;
  m.opt.disableflags |= mjDSBL_CONTACT | mjDSBL_LIMIT | mjDSBL_FRICTIONLOSS;
  mjData& d = *draft.data;
  const auto count = static_cast<int>(joints.size());
  std::vector<mjtNum> jacobian(6 * m.nv);
  for (int iteration = 0; count > 0 && iteration < kIterations; ++iteration) {
    mj_fwdPosition(&m, &d);
    std::vector<mjtNum> normal_matrix(static_cast<size_t>(count) * count);
    std::vector<mjtNum> dq(count);
    for (int i = 0; i < count; ++i) normal_matrix[i * count + i] = kDamping;
    const auto add_row = [&](const mjtNum* row, double error, double weight) {
      for (int i = 0; i < count; ++i) {
        const double entry = weight * weight * row[m.jnt_dofadr[joints[i]]];
        dq[i] += entry * error;
        for (int k = 0; k < count; ++k)
          normal_matrix[i * count + k] += entry * row[m.jnt_dofadr[joints[k]]];
      }
    };
    for (ptrdiff_t row = 0; row < d.ne; ++row)
      add_row(d.efc_J + row * m.nv, -d.efc_pos[row], kEqualityWeight);
    for (const PoseGoal& goal : goals) {
      Point point{};
      if (goal.point) {
        mju_mulMatVec3(point.data(), d.xmat + ptrdiff_t{9} * goal.body, goal.point->data());
        mju_addTo3(point.data(), d.xpos + ptrdiff_t{3} * goal.body);
      } else {
        point = lowest_point(m, d, goal.body);
      }
      std::array<mjtNum, 6> error{};
      mju_sub3(error.data(), goal.position.data(), point.data());
      if (goal.orientation) {
        const mjtNum* quaternion = d.xquat + ptrdiff_t{4} * goal.body;
        Point local{};
        mju_subQuat(local.data(), goal.orientation->data(), quaternion);
        mju_rotVecQuat(&error[3], local.data(), quaternion);
      }
      mj_jac(&m, &d, jacobian.data(), &jacobian[3 * m.nv], point.data(), goal.body);
      for (ptrdiff_t row = 0; row < (goal.orientation ? 6 : 3); ++row)
        add_row(&jacobian[row * m.nv], error[row], 1);
    }
    mju_cholFactor(normal_matrix.data(), count, 0);
    mju_cholSolve(dq.data(), normal_matrix.data(), dq.data(), count);
    for (int i = 0; i < count; ++i) {
      const int joint = joints[i];
      const double moved =
          draft.position(joint) + std::clamp(0.5 * dq[i], -kLargestStep, kLargestStep);
      draft.position(joint) =
          actuator_of(m, joint) >= 0 ? clamp_with_margin(m, joint, moved) : moved;
    }
  }
  mj_kinematics(&m, &d);
}

void close_loops(Draft& draft) {
  const mjModel& m = *draft.model;
  std::vector<int> passive;
  for (int joint = 0; m.neq > 0 && joint < m.njnt; ++joint) {
    if (m.jnt_type[joint] >= mjJNT_SLIDE && draft.is_robot(m.jnt_bodyid[joint]) &&
        actuator_of(m, joint) < 0) {
      passive.push_back(joint);
    }
  }
  solve_pose(draft, passive, {});
}

}  // namespace tandem::drafting
