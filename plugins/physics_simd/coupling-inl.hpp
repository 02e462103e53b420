// Coupled contacts: those between two moving nodes.
//
// Such a contact closes a kinematic loop, so ABA cannot include its Hessian K. Let H be the Hessian
// without these contacts, A = J H^-1 J^T, and a0 their relative acceleration under ABA's step. The
// wrenches x that they add to the Newton step solve
//   (I + K A) x = -K a0.
// Conjugate gradients solve this in the inner product of A, which is equivalent to preconditioning
// the full Newton system by H. Only the contacts' nodes and their ancestors are visited.
#if defined(TANDEM_SIMD_COUPLING_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_COUPLING_
#undef TANDEM_SIMD_COUPLING_
#else
#define TANDEM_SIMD_COUPLING_
#endif

#include "aba-inl.hpp"
#include "cones-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

class CoupledContactSolver {
 public:
  // Call after collision detection.
  void mark_nodes(State& s) {
    entries_.resize(s.contact_count - s.world_contact_count);
    nodes_.clear();
    for (NodeState& node : s.nodes) node.is_coupled = false;
    for (size_t i = 0; i < entries_.size(); ++i) {
      for (int node : {contact(s, i).node, contact(s, i).other}) {
        for (; node != 0; node = s.mechanism.nodes[node].parent) s.nodes[node].is_coupled = true;
      }
    }
    for (int i = 1; i < s.node_count(); ++i) {
      if (s.nodes[i].is_coupled) nodes_.push_back(i);
    }
  }

  // Call before aba_backward. Evaluates the contacts, and sets each node's coupled_wrench.
  void evaluate_contacts(State& s) {
    for (size_t i = 0; i < entries_.size(); ++i) {
      evaluate_contact(s, contact(s, i), entries_[i].response);
      entries_[i].residual = entries_[i].response.wrench;
    }
    scatter_wrenches(s, &CgEntry::residual);
  }

  // Call after aba_backward. Corrects each partial_step, and returns the corrected squared Newton
  // decrement.
  Real correct_step(State& s, Mask active, Real decrement) {
    if (entries_.empty()) return decrement;
    for (const int node : nodes_) aba_forward(s, node, &DofState::partial_step);
    for (size_t i = 0; i < entries_.size(); ++i) {
      CgEntry& entry = entries_[i];
      entry.initial_acceleration = relative_motion(s, contact(s, i), &NodeState::step);
      entry.residual = -1 * (entry.response.inertia * entry.initial_acceleration);
      entry.solution = entry.direction = entry.direction_acceleration = Spatial{};
    }
    Real last_error = 1;
    for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
      const Real error = precondition(s);
      active &= error > max(kRelativeTolerance * decrement, kTiny);
      if (!any(active)) break;
      decrement += iterate(active, error, error / last_error);
      last_error = error;
    }
    backward_pass(s, &CgEntry::solution);
    for (const int node : nodes_) {
      const Node& model = s.mechanism.nodes[node];
      for (int d = model.first_dof; d < model.end_dof; ++d) {
        s.dofs[d].partial_step += s.dofs[d].cg_partial_step;
      }
    }
    return decrement;
  }

 private:
  static constexpr int kMaxIterations = 40;
  static constexpr float kRelativeTolerance = 0.01F;

  // One contact's entries in the vectors of conjugate gradients, at the contact point.
  struct CgEntry {
    ArticulatedBody response;                        // K, and the contact wrench
    Spatial solution, residual, direction, product;  // x, r, p and (I + K A) p
    Spatial initial_acceleration, residual_acceleration, direction_acceleration;  // a0, A r and A p
  };

  static const Contact& contact(const State& s, size_t index) {
    return s.contacts[s.world_contact_count + index];
  }

  void scatter_wrenches(State& s, Spatial CgEntry::*wrench) {
    for (const int node : nodes_) s.nodes[node].coupled_wrench = Spatial{};
    for (size_t i = 0; i < entries_.size(); ++i) {
      const Contact& slot = contact(s, i);
      Spatial& on_node = s.nodes[slot.node].coupled_wrench;
      Spatial& on_other = s.nodes[slot.other].coupled_wrench;
      on_node = on_node + wrench_at_origin(slot.point, entries_[i].*wrench);
      on_other = on_other - wrench_at_origin(slot.other_point, entries_[i].*wrench);
    }
  }

  // The backward pass for these wrenches alone, reusing aba_backward's factorisation.
  void backward_pass(State& s, Spatial CgEntry::*wrench) {
    scatter_wrenches(s, wrench);
    for (size_t i = nodes_.size(); i-- > 0;) {
      const Node& node = s.mechanism.nodes[nodes_[i]];
      const NodeState& self = s.nodes[nodes_[i]];
      Spatial total_wrench = self.coupled_wrench;
      for (int d = node.end_dof - 1; d >= node.first_dof; --d) {
        DofState& dof = s.dofs[d];
        const Real force = project_on_axis(total_wrench, s.mechanism.dofs[d].is_revolute, dof.axis);
        dof.cg_partial_step = dof.inverse_pivot * force;
        total_wrench = total_wrench + force * dof.aba_gain;
      }
      if (node.parent == 0) continue;
      s.nodes[node.parent].coupled_wrench =
          s.nodes[node.parent].coupled_wrench + wrench_at_origin(self.offset, total_wrench);
    }
  }

  // Computes A r. Returns r^T A r, which bounds the step's squared error in the Hessian's norm.
  Real precondition(State& s) {
    backward_pass(s, &CgEntry::residual);
    for (const int node : nodes_) aba_forward(s, node, &DofState::cg_partial_step);
    Real error = 0;
    for (size_t i = 0; i < entries_.size(); ++i) {
      entries_[i].residual_acceleration = relative_motion(s, contact(s, i), &NodeState::step);
      error += dot(entries_[i].residual, entries_[i].residual_acceleration);
    }
    return error;
  }

  // One iteration of conjugate gradients. Returns the change in the squared Newton decrement.
  Real iterate(Mask active, Real error, Real beta) {
    beta = zero_unless(active, beta);
    Real curvature = 0;
    Real slope = 0;
    for (CgEntry& entry : entries_) {
      entry.direction = entry.residual + beta * entry.direction;
      entry.direction_acceleration =
          entry.residual_acceleration + beta * entry.direction_acceleration;
      entry.product = entry.direction + entry.response.inertia * entry.direction_acceleration;
      curvature += dot(entry.direction_acceleration, entry.product);
      slope += dot(entry.direction, entry.initial_acceleration);
    }
    const Real alpha = zero_unless(active & (curvature > 0), error / curvature);
    for (CgEntry& entry : entries_) {
      entry.solution = entry.solution + alpha * entry.direction;
      entry.residual = entry.residual - alpha * entry.product;
    }
    return alpha * slope;
  }

  std::vector<CgEntry> entries_;
  std::vector<int> nodes_;  // the coupled ones, parents first
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
