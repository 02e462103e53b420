// Featherstone's articulated-body algorithm (ABA), used as a linear solver.
//
// It solves H step = f in O(joints) without forming H, where H is the mass matrix plus any inertia
// that the caller adds to nodes and joints.
#if defined(TANDEM_SIMD_ABA_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_ABA_
#undef TANDEM_SIMD_ABA_
#else
#define TANDEM_SIMD_ABA_
#endif

#include "state-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// A joint's contribution to the diagonal of H, and to f.
struct JointTerm {
  Real inertia, force;
};

// Adds a subtree's inertia and wrench, about its node's origin, to the parent's accumulator.
HWY_INLINE void add_to_parent(State& s, int index, SpatialInertia inertia, Spatial wrench) {
  const Node& node = s.mechanism.nodes[index];
  if (node.parent == 0) return;
  inertia = inertia_at_origin(s.nodes[index].offset, inertia);
  wrench = wrench_at_origin(s.nodes[index].offset, wrench);
  const int accumulator = s.mechanism.nodes[node.parent].accumulator;
  ArticulatedBody& parent = s.accumulators[accumulator];
  if (accumulator == node.accumulator) {
    parent = {inertia, wrench};
  } else {
    parent = {parent.inertia + inertia, parent.wrench + wrench};
  }
}

// The backward pass, from the leaves to the root. `add_node_terms(node, subtree)` adds a node's
// wrench and extra inertia, and `joint_term(dof)` returns a JointTerm. Each pivot grows by
// `regularization` times the trace of the angular or linear block of its node's articulated
// inertia. Returns f^T H^-1 f.
template <class AddNodeTerms, class JointTermOf>
HWY_INLINE Real aba_backward(State& s, AddNodeTerms add_node_terms, JointTermOf joint_term,
                             float regularization = 0) {
  const Mechanism& mechanism = s.mechanism;
  Real decrement = 0;
  for (int i = s.node_count() - 1; i > 0; --i) {
    const Node& node = mechanism.nodes[i];
    const NodeState& self = s.nodes[i];
    ArticulatedBody& subtree = s.accumulators[node.accumulator];
    if (node.is_leaf) subtree = {{{0, 0, 0, 0, 0, 0}, {}, {0, 0, 0, 0, 0, 0}}, {}};
    add_node_terms(i, subtree);
    SpatialInertia inertia = subtree.inertia + self.inertia;
    Spatial wrench = subtree.wrench;
    const Real angular_trace = inertia.angular.xx + inertia.angular.yy + inertia.angular.zz;
    const Real linear_trace = inertia.linear.xx + inertia.linear.yy + inertia.linear.zz;

    for (int d = node.end_dof - 1; d >= node.first_dof; --d) {
      DofState& dof = s.dofs[d];
      const bool is_revolute = mechanism.dofs[d].is_revolute;
      const JointTerm term = joint_term(dof);
      const Spatial inertia_column =
          is_revolute ? mul_angular(inertia, dof.axis) : mul_linear(inertia, dof.axis);
      const Real pivot = max(project_on_axis(inertia_column, is_revolute, dof.axis), 0) +
                         term.inertia +
                         regularization * (is_revolute ? angular_trace : linear_trace);
      const Real inverse_pivot = 1 / max(pivot, kTiny);
      const Real force = project_on_axis(wrench, is_revolute, dof.axis) + term.force;
      const Spatial aba_gain = -inverse_pivot * inertia_column;
      dof.aba_gain = aba_gain;
      dof.inverse_pivot = inverse_pivot;
      dof.partial_step = inverse_pivot * force;
      decrement += inverse_pivot * force * force;
      inertia = add_outer(inertia, aba_gain, inertia_column);
      wrench = wrench + force * aba_gain;
    }
    add_to_parent(s, i, inertia, wrench);
  }
  return decrement;
}

// Propagates the parent's step to one node. `joint_step(dof, motion)` returns the step of a degree
// of freedom, given the motion before it.
template <class JointStep>
HWY_INLINE void propagate_step(State& s, int index, JointStep joint_step) {
  const Node& node = s.mechanism.nodes[index];
  NodeState& self = s.nodes[index];
  Spatial motion = motion_at_point(self.offset, s.nodes[node.parent].step);
  for (int d = node.first_dof; d < node.end_dof; ++d) {
    DofState& dof = s.dofs[d];
    const Real step = joint_step(dof, motion);
    dof.step = step;
    motion = add_along_axis(motion, s.mechanism.dofs[d].is_revolute, dof.axis, step);
  }
  self.step = motion;
}

// The forward pass for one node, after aba_backward. Sets the steps of the node and its joint.
HWY_INLINE void aba_forward(State& s, int index, Real DofState::*partial_step) {
  propagate_step(s, index, [&](const DofState& dof, const Spatial& motion) HWY_ATTR {
    return dof.*partial_step + dot(dof.aba_gain, motion);
  });
}

inline void aba_forward(State& s) {
  for (int i = 1; i < s.node_count(); ++i) aba_forward(s, i, &DofState::partial_step);
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
