// The Newton step of the constraint solver.
//
// In the Hessian H = M + J^T s'' J, a contact with the world adds to one node's spatial inertia,
// and a joint constraint adds to one armature. ABA therefore gives the step. Constraints that close
// loops either correct that step (coupling-inl.hpp) or replace ABA (joint_space-inl.hpp).
#if defined(TANDEM_SIMD_NEWTON_STEP_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_NEWTON_STEP_
#undef TANDEM_SIMD_NEWTON_STEP_
#else
#define TANDEM_SIMD_NEWTON_STEP_
#endif

#include "coupling-inl.hpp"
#include "joint_space-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

class NewtonStep {
 public:
  // Call once the constraints are made. `system` is null unless the mechanism solves in joint
  // space.
  void prepare(State& s, JointSpaceSystem* system) {
    system_ = system;
    if (system != nullptr) {
      find_pattern(s, *system);
    } else {
      coupled_solver_.mark_nodes(s);
    }
  }

  // Sets step = -H^-1 g. Returns the squared Newton decrement g^T H^-1 g, which is -cost'(0).
  HWY_INLINE Real compute(State& s, Mask active) {
    return system_ != nullptr ? joint_space_step(s, *system_) : articulated_step(s, active);
  }

 private:
  // Keeps the Hessian positive definite despite float32 rounding at stiff contacts. It changes the
  // steps, but not the minimum.
  static constexpr float kRegularization = 3e-7F;

  HWY_NOINLINE HWY_FLATTEN Real articulated_step(State& s, Mask active) {
    evaluate_joint_constraints(s);
    coupled_solver_.evaluate_contacts(s);
    Real decrement = aba_backward(s, NodeTerms(s), joint_term, kRegularization);
    decrement = coupled_solver_.correct_step(s, active, decrement);
    aba_forward(s);
    return decrement;
  }

  static HWY_NOINLINE HWY_FLATTEN Real joint_space_step(State& s, JointSpaceSystem& system) {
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

  CoupledContactSolver coupled_solver_;
  JointSpaceSystem* system_ = nullptr;
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
