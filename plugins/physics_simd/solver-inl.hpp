// The constraint solver: Newton's method on MuJoCo's convex primal problem,
//   minimise over a:  1/2 (a - a_smooth)^T M (a - a_smooth) + s(J a - aref),
// where a is qacc, and a_smooth is the unconstrained acceleration.
//
// In the Hessian M + J^T s'' J, a contact with the world adds to one node's spatial inertia, and a
// joint constraint adds to one armature. ABA therefore gives the Newton step. Constraints that
// close loops either correct that step (coupling-inl.hpp) or replace ABA (joint_space-inl.hpp).
#if defined(TANDEM_SIMD_SOLVER_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_SOLVER_
#undef TANDEM_SIMD_SOLVER_
#else
#define TANDEM_SIMD_SOLVER_
#endif

#include "coupling-inl.hpp"
#include "joint_space-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

class Solver {
 public:
  // Warm-starts from the accelerations in `s`. `system` is null unless the mechanism solves in
  // joint space.
  void solve(State& s, JointSpaceSystem* system) {
    if (system != nullptr) {
      find_pattern(s, *system);
    } else {
      coupled_solver_.mark_nodes(s);
    }
    apply_warm_start(s);
    Mask active = s.live;
    for (int iteration = 0; iteration < kMaxIterations && any(active); ++iteration) {
      const Real decrement = system != nullptr ? joint_space_newton_step(s, *system)
                                               : articulated_newton_step(s, active);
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
  // The line search stops when |cost'(alpha)| <= kLineSearchTolerance * |cost'(0)|.
  static constexpr float kLineSearchTolerance = 0.15F;
  static constexpr int kMaxLineSearchIterations = 20;
  // Keeps the Hessian positive definite despite float32 rounding at stiff contacts. It changes the
  // steps, but not the minimum.
  static constexpr float kRegularization = 3e-7F;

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

  // These two set step = -H^-1 g. They return the squared Newton decrement g^T H^-1 g, which is
  // -cost'(0).
  HWY_NOINLINE HWY_FLATTEN Real articulated_newton_step(State& s, Mask active) {
    evaluate_joint_constraints(s);
    coupled_solver_.evaluate_contacts(s);
    Real decrement = aba_backward(s, NodeTerms(s), joint_term, kRegularization);
    decrement = coupled_solver_.correct_step(s, active, decrement);
    aba_forward(s);
    return decrement;
  }

  static HWY_NOINLINE HWY_FLATTEN Real joint_space_newton_step(State& s, JointSpaceSystem& system) {
    evaluate_joint_constraints(s);
    system.assemble(s, NodeTerms(s), joint_term, kRegularization);
    for (const ScalarConstraint& constraint : s.coordinate_constraints) {
      const auto [force, hessian] = constraint.at(s.coordinates[constraint.index].acceleration);
      system.add_coordinate(s, constraint.index, hessian, force);
    }
    for (int i = s.world_contact_count; i < s.contact_count;) {
      const Contact& link = s.contacts[i];
      ArticulatedBody response{};
      if (link.condim == Contact::kWeld) {
        evaluate_contact(s, s.contacts[i++], response);
        system.add_link(s, link, link.point, link.other_point, response);
        continue;
      }
      // The contacts between two nodes are summed about the first one's origin.
      for (; i < s.contact_count && s.contacts[i].node == link.node &&
             s.contacts[i].other == link.other && s.contacts[i].condim != Contact::kWeld;
           ++i) {
        add_contact_terms(s, s.contacts[i], response);
      }
      system.add_link(s, link, {0, 0, 0}, s.nodes[link.node].origin - s.nodes[link.other].origin,
                      response);
    }
    return system.solve(s);
  }

  static void find_pattern(const State& s, JointSpaceSystem& system) {
    system.begin_pattern();
    for (const ScalarConstraint& constraint : s.coordinate_constraints) {
      system.couple(s.mechanism.coordinates[constraint.index].dofs);
    }
    for (int i = s.world_contact_count; i < s.contact_count; ++i) {
      system.couple(s.mechanism, s.contacts[i].node, s.contacts[i].other);
    }
    system.end_pattern();
  }

  static HWY_INLINE void evaluate_joint_constraints(State& s) {
    for (DofState& dof : s.dofs) dof.constraint_force = dof.constraint_hessian = 0;
    for (int i = 0; i < s.joint_constraint_count; ++i) {
      DofState& dof = s.dofs[s.joint_constraints[i].index];
      const auto [force, hessian] = s.joint_constraints[i].at(dof.acceleration);
      dof.constraint_force += force;
      dof.constraint_hessian += hessian;
    }
  }

  // Adds a node's forces and its contacts with the world, from the last node to the first.
  struct NodeTerms {
    explicit NodeTerms(const State& state) : s(state), contact(state.world_contact_count - 1) {}

    HWY_INLINE void operator()(int index, ArticulatedBody& subtree) {
      for (; contact >= 0 && s.contacts[contact].node == index; --contact) {
        add_contact_terms(s, s.contacts[contact], subtree);
      }
      const NodeState& node = s.nodes[index];
      if (node.is_coupled) subtree.wrench = subtree.wrench + node.coupled_wrench;
      subtree.wrench = subtree.wrench + node.residual_force;
    }

    const State& s;
    int contact;
  };

  static HWY_INLINE JointTerm joint_term(const DofState& dof) {
    return {dof.armature + dof.constraint_hessian, dof.residual_force + dof.constraint_force};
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

  // Calls `visit(constraint, state)`, with the state of its degree of freedom or coordinate.
  template <class Visit>
  static HWY_INLINE void for_each_scalar_constraint(const State& s, Visit visit) {
    for (int i = 0; i < s.joint_constraint_count; ++i) {
      visit(s.joint_constraints[i], s.dofs[s.joint_constraints[i].index]);
    }
    for (const ScalarConstraint& constraint : s.coordinate_constraints) {
      visit(constraint, s.coordinates[constraint.index]);
    }
  }

  static HWY_NOINLINE LineDerivatives cost_derivatives(const State& s,
                                                       const LineDerivatives& smooth, Real alpha) {
    LineDerivatives sum{smooth.first + alpha * smooth.second, smooth.second};
    for_each_scalar_constraint(
        s, [&](const ScalarConstraint& constraint, const auto& state) HWY_ATTR {
          const auto [force, hessian] = constraint.at(state.acceleration + alpha * state.step);
          sum = {sum.first - force * state.step, sum.second + hessian * state.step * state.step};
        });
    for (int i = 0; i < s.contact_count; ++i) {
      const Contact& contact = s.contacts[i];
      const LineDerivatives derivatives = visit_cone(
          s, contact, [&](auto cone) HWY_ATTR { return cone.line_derivatives(contact, alpha); });
      sum = {sum.first + derivatives.first, sum.second + derivatives.second};
    }
    return sum;
  }

  // Those of `lanes` in which no constraint changes zone along the step. Conjugate gradients are
  // inexact, so without a direct solver a coupled contact rules a lane out.
  static HWY_NOINLINE Mask reaches_minimum(const State& s, Mask lanes, bool is_direct) {
    for (int i = 0; i < s.contact_count && any(lanes); ++i) {
      const Contact& contact = s.contacts[i];
      lanes &= !is_direct && i >= s.world_contact_count
                   ? equal(contact.weight, 0)
                   : visit_cone(s, contact,
                                [&](auto cone) HWY_ATTR { return cone.is_quadratic(contact); });
    }
    if (!any(lanes)) return lanes;
    for_each_scalar_constraint(
        s, [&](const ScalarConstraint& constraint, const auto& state) HWY_ATTR {
          const auto before = constraint.at(state.acceleration);
          const auto after = constraint.at(state.acceleration + state.step);
          lanes &= (min(before.hessian, after.hessian) > 0) |
                   (equal(before.force, after.force) & equal(before.hessian, after.hessian));
        });
    return lanes;
  }

  // Returns the step size. The cost is convex in alpha, so this solves cost'(alpha) = 0 by Newton's
  // method, and bisects when a guess leaves the bracket [low, high]. `derivatives` are those at
  // alpha = 1.
  static HWY_NOINLINE Real line_search(const State& s, Mask active, const LineDerivatives& smooth,
                                       LineDerivatives derivatives, Real decrement,
                                       Real min_bracket) {
    constexpr float kMaxAlpha = 1e3F;
    Real low = 0;
    Real high = kMaxAlpha;
    Real alpha = 1;
    for (int iteration = 0; iteration < kMaxLineSearchIterations; ++iteration) {
      if (iteration > 0) derivatives = cost_derivatives(s, smooth, alpha);
      active &= abs(derivatives.first) > kLineSearchTolerance * decrement;
      if (!any(active)) break;
      low = select(derivatives.first < 0, alpha, low);
      high = select(derivatives.first < 0, high, alpha);
      const Real guess = alpha - derivatives.first / derivatives.second;
      const Real next = select((guess > low) & (guess < high), guess, 0.5F * (low + high));
      alpha = select(active, next, alpha);
      active &= high - low > min_bracket;
    }
    return alpha;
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

  CoupledContactSolver coupled_solver_;
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
