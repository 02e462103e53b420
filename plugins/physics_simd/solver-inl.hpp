// The constraint solver: Newton's method on MuJoCo's convex primal problem,
//   minimise over a:  1/2 (a - a_smooth)^T M (a - a_smooth) + s(J a - aref),
// where a is qacc, and a_smooth is the unconstrained acceleration.
#if defined(TANDEM_SIMD_SOLVER_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_SOLVER_
#undef TANDEM_SIMD_SOLVER_
#else
#define TANDEM_SIMD_SOLVER_
#endif

#include "line_search-inl.hpp"
#include "newton_step-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

class Solver {
 public:
  // Warm-starts from the accelerations in `s`. `system` is null unless the mechanism solves in
  // joint space.
  void solve(State& s, JointSpaceSystem* system) {
    newton_step_.prepare(s, system);
    apply_warm_start(s);
    Mask active = s.live;
    for (int iteration = 0; iteration < kMaxIterations && any(active); ++iteration) {
      const Real decrement = newton_step_.compute(s, active);
      const LineDerivatives smooth = evaluate_step(s);
      const Real scale = kAccelerationOffset + max_norm(s, &DofState::acceleration);
      const Real negligible_alpha = kTolerance * scale / max_norm(s, &DofState::step);
      const LineDerivatives at_full_step = cost_derivatives(s, smooth, 1);
      const Real alpha =
          line_search(s, active, smooth, at_full_step, decrement, negligible_alpha / 10);
      const Mask is_last =
          (!(negligible_alpha < 1)) |
          reaches_minimum(s, active & (abs(at_full_step.first) <= kExactSlope * decrement),
                          system != nullptr);
      take_step(s, zero_unless(active, alpha));
      active &= !is_last;
    }
  }

 private:
  // A lane has converged when max|step| <= kTolerance * (kAccelerationOffset + max|qacc|).
  static constexpr float kTolerance = 1e-3F;
  static constexpr float kAccelerationOffset = 10;
  static constexpr int kMaxIterations = 50;
  // It has also converged if the cost is one quadratic along the step, and rounding has left at
  // most this share of its slope.
  static constexpr float kExactSlope = 1e-4F;

  static HWY_INLINE Real max_norm(const State& s, Real DofState::*field) {
    Real result = 0;
    for (const DofState& dof : s.dofs) result = max(result, abs(dof.*field));
    return result;
  }

  // Forces and residuals are computed at qacc = 0, so the warm start is a step from zero.
  static void apply_warm_start(State& s) {
    for (int i = 1; i < s.node_count(); ++i) {
      propagate_step(s, i, [](DofState& dof, const Spatial& /*motion*/) HWY_ATTR {
        const Real warm_start = dof.acceleration;
        dof.acceleration = 0;
        return warm_start;
      });
    }
    evaluate_step(s);
    take_step(s, 1);
  }

  // Computes each node's step_wrench and each contact's residual_step. Returns the derivatives of
  // the smooth (inertial) term of the cost at alpha = 0.
  static HWY_NOINLINE LineDerivatives evaluate_step(State& s) {
    LineDerivatives derivatives{0, 0};
    for (int i = 1; i < s.node_count(); ++i) {
      NodeState& node = s.nodes[i];
      node.step_wrench = node.inertia * node.step;
      derivatives.first -= dot(node.residual_force, node.step);
      derivatives.second += dot(node.step_wrench, node.step);
    }
    for (const DofState& dof : s.dofs) {
      derivatives.first -= dof.residual_force * dof.step;
      derivatives.second += dof.armature * dof.step * dof.step;
    }
    for (const ScalarConstraint& constraint : s.coordinate_constraints) {
      s.coordinates[constraint.index].step = s.along_coordinate(constraint.index, &DofState::step);
    }
    for (int i = 0; i < s.contact_count; ++i) {
      Contact& contact = s.contacts[i];
      const Spatial motion = relative_motion(s, contact, &NodeState::step);
      for (int row = 0; row < contact.rows(); ++row) {
        contact.residual_step[row] = jacobian_row_times(contact, row, motion);
      }
    }
    return derivatives;
  }

  static HWY_NOINLINE void take_step(State& s, Real alpha) {
    for (int i = 1; i < s.node_count(); ++i) {
      NodeState& node = s.nodes[i];
      node.residual_force = node.residual_force - alpha * node.step_wrench;
    }
    for (DofState& dof : s.dofs) {
      dof.acceleration += alpha * dof.step;
      dof.residual_force -= alpha * dof.step * dof.armature;
    }
    for (const ScalarConstraint& constraint : s.coordinate_constraints) {
      s.coordinates[constraint.index].acceleration =
          s.along_coordinate(constraint.index, &DofState::acceleration);
    }
    for (int i = 0; i < s.contact_count; ++i) {
      Contact& contact = s.contacts[i];
      for (int row = 0; row < contact.rows(); ++row) {
        contact.residual[row] += alpha * contact.residual_step[row];
      }
    }
  }

  NewtonStep newton_step_;
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
