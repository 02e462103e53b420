// Solves for joint accelerations in two sweeps of the tree, by the articulated-body algorithm.
//
// It never forms the mass matrix, and its cost is linear in the number of joints.
#if defined(TANDEM_SIMD_TREE_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_TREE_
#undef TANDEM_SIMD_TREE_
#else
#define TANDEM_SIMD_TREE_
#endif

#include "state-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// A joint's own share of the equation: its diagonal entry, and its force.
struct JointTerm {
  Real inertia, force;
};

// The sweep from the leaves. `add_loads(node, subtree)` adds what acts on a node, and
// `joint_term(dof)` gives what acts on a joint. Each pivot grows by `regularization` times the
// trace of its node's articulated inertia. Returns force times acceleration for the solution.
template <class AddLoads, class JointTermOf>
HWY_INLINE Real eliminate(State& s, AddLoads add_loads, JointTermOf joint_term,
                          float regularization = 0) {
  const Mechanism& mechanism = s.mechanism;
  Real power = 0;
  for (int i = s.node_count() - 1; i > 0; --i) {
    const Node& node = mechanism.nodes[i];
    const NodeState& self = s.nodes[i];
    Articulated& subtree = s.branches[node.branch];
    if (node.is_leaf) subtree = {{{0, 0, 0, 0, 0, 0}, {}, {0, 0, 0, 0, 0, 0}}, {}};
    add_loads(i, subtree);
    Inertia inertia = subtree.inertia + self.inertia;
    Spatial wrench = subtree.wrench;
    const Real angular_trace = inertia.angular.xx + inertia.angular.yy + inertia.angular.zz;
    const Real linear_trace = inertia.linear.xx + inertia.linear.yy + inertia.linear.zz;

    for (int d = node.end_dof - 1; d >= node.first_dof; --d) {
      DofState& dof = s.dofs[d];
      const bool turns = mechanism.dofs[d].turns;
      const JointTerm term = joint_term(dof);
      const Spatial reaction = turns ? for_turn(inertia, dof.axis) : for_slide(inertia, dof.axis);
      const Real pivot = max(part_along(reaction, turns, dof.axis), 0) + term.inertia +
                         regularization * (turns ? angular_trace : linear_trace);
      const Real compliance = 1 / max(pivot, kTiny);
      const Real force = part_along(wrench, turns, dof.axis) + term.force;
      const Spatial coupling = -compliance * reaction;
      dof.coupling = coupling;
      dof.compliance = compliance;
      dof.drive = compliance * force;
      power += compliance * force * force;
      inertia = add_outer(inertia, coupling, reaction);
      wrench = wrench + force * coupling;
    }

    if (node.parent == 0) continue;
    inertia = inertia_from(self.offset, inertia);
    wrench = wrench_from(self.offset, wrench);
    Articulated& parent = s.branches[mechanism.nodes[node.parent].branch];
    if (&parent == &subtree) {
      parent = {inertia, wrench};
    } else {
      parent = {parent.inertia + inertia, parent.wrench + wrench};
    }
  }
  return power;
}

// One node of the sweep from the root. `find_step(dof, motion so far)` gives a joint's step.
template <class FindStep>
HWY_INLINE void descend(State& s, int index, FindStep find_step) {
  const Node& node = s.mechanism.nodes[index];
  NodeState& self = s.nodes[index];
  Spatial motion = motion_at(self.offset, s.nodes[node.parent].step);
  for (int d = node.first_dof; d < node.end_dof; ++d) {
    DofState& dof = s.dofs[d];
    const Real step = find_step(dof, motion);
    dof.step = step;
    motion = add_along(motion, s.mechanism.dofs[d].turns, dof.axis, step);
  }
  self.step = motion;
}

// After `eliminate`, sets the node's and its joint's step.
HWY_INLINE void substitute(State& s, int index, Real DofState::*drive) {
  descend(s, index, [&](const DofState& dof, const Spatial& motion) HWY_ATTR {
    return dof.*drive + dot(dof.coupling, motion);
  });
}

inline void substitute(State& s) {
  for (int i = 1; i < s.node_count(); ++i) substitute(s, i, &DofState::drive);
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
