// Contacts between two moving nodes.
//
// Such a contact closes a loop, so its stiffness cannot be added to one node's inertia. Conjugate
// gradients find the wrenches that it adds to Newton's step, with the tree's solution as the
// preconditioner. They work on the contacts, and on the nodes between those and the root, alone.
#if defined(TANDEM_SIMD_COUPLING_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_COUPLING_
#undef TANDEM_SIMD_COUPLING_
#else
#define TANDEM_SIMD_COUPLING_
#endif

#include "cones-inl.hpp"
#include "tree-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

class Coupling {
 public:
  // After the contacts are found.
  void mark_nodes(State& s) {
    links_.resize(s.contact_count - s.world_contact_count);
    nodes_.clear();
    for (NodeState& node : s.nodes) node.is_coupled = false;
    for (size_t i = 0; i < links_.size(); ++i) {
      for (int node : {contact(s, i).node, contact(s, i).other}) {
        for (; node != 0; node = s.mechanism.nodes[node].parent) s.nodes[node].is_coupled = true;
      }
    }
    for (int i = 1; i < s.node_count(); ++i) {
      if (s.nodes[i].is_coupled) nodes_.push_back(i);
    }
  }

  // Before the sweep from the leaves: leaves the contacts' wrenches as the nodes' loads.
  void add_loads(State& s) {
    for (size_t i = 0; i < links_.size(); ++i) {
      respond(s, contact(s, i), links_[i].response);
      links_[i].residual = links_[i].response.wrench;
    }
    load_nodes(s, &Link::residual);
  }

  // After that sweep: corrects the joints' drives, and the power that it returned.
  Real correct(State& s, Mask active, Real power) {
    if (links_.empty()) return power;
    for (const int node : nodes_) substitute(s, node, &DofState::drive);
    for (size_t i = 0; i < links_.size(); ++i) {
      Link& link = links_[i];
      link.unresisted = relative_motion(s, contact(s, i), &NodeState::step);
      link.residual = -1 * (link.response.inertia * link.unresisted);
      link.total = link.direction = link.motion = Spatial{};
    }
    Real last_error = 1;
    for (int iteration = 0; iteration < kMostIterations; ++iteration) {
      const Real error = precondition(s);
      active &= error > max(kErrorShare * power, kTiny);
      if (!any(active)) break;
      power += search(active, error, error / last_error);
      last_error = error;
    }
    probe(s, &Link::total);
    for (const int node : nodes_) {
      const Node& model = s.mechanism.nodes[node];
      for (int d = model.first_dof; d < model.end_dof; ++d) s.dofs[d].drive += s.dofs[d].probe;
    }
    return power;
  }

 private:
  static constexpr int kMostIterations = 40;
  static constexpr float kErrorShare = 0.01F;

  // One contact's part of each vector of the method, at its point.
  struct Link {
    Articulated response;
    Spatial total, residual, direction, change;  // wrenches
    Spatial unresisted, yield, motion;  // relative accelerations: of none, residual and direction
  };

  static const Contact& contact(const State& s, size_t link) {
    return s.contacts[s.world_contact_count + link];
  }

  void load_nodes(State& s, Spatial Link::*wrench) {
    for (const int node : nodes_) s.nodes[node].load = Spatial{};
    for (size_t i = 0; i < links_.size(); ++i) {
      const Contact& at = contact(s, i);
      Spatial& own = s.nodes[at.node].load;
      Spatial& other = s.nodes[at.other].load;
      own = own + wrench_from(at.point, links_[i].*wrench);
      other = other - wrench_from(at.other_point, links_[i].*wrench);
    }
  }

  // The sweep from the leaves for these wrenches, with the inertias already eliminated.
  void probe(State& s, Spatial Link::*wrench) {
    load_nodes(s, wrench);
    for (size_t i = nodes_.size(); i-- > 0;) {
      const Node& node = s.mechanism.nodes[nodes_[i]];
      const NodeState& self = s.nodes[nodes_[i]];
      Spatial load = self.load;
      for (int d = node.end_dof - 1; d >= node.first_dof; --d) {
        DofState& dof = s.dofs[d];
        const Real force = part_along(load, s.mechanism.dofs[d].turns, dof.axis);
        dof.probe = dof.compliance * force;
        load = load + force * dof.coupling;
      }
      if (node.parent == 0) continue;
      s.nodes[node.parent].load = s.nodes[node.parent].load + wrench_from(self.offset, load);
    }
  }

  // Returns a bound on the power that the step still lacks.
  Real precondition(State& s) {
    probe(s, &Link::residual);
    for (const int node : nodes_) substitute(s, node, &DofState::probe);
    Real error = 0;
    for (size_t i = 0; i < links_.size(); ++i) {
      links_[i].yield = relative_motion(s, contact(s, i), &NodeState::step);
      error += dot(links_[i].residual, links_[i].yield);
    }
    return error;
  }

  // Goes to the best point along the next direction. Returns the change of power.
  Real search(Mask active, Real error, Real kept_share) {
    kept_share = only(active, kept_share);
    Real curvature = 0;
    Real power = 0;
    for (Link& link : links_) {
      link.direction = link.residual + kept_share * link.direction;
      link.motion = link.yield + kept_share * link.motion;
      link.change = link.direction + link.response.inertia * link.motion;
      curvature += dot(link.motion, link.change);
      power += dot(link.direction, link.unresisted);
    }
    const Real length = only(active & (curvature > 0), error / curvature);
    for (Link& link : links_) {
      link.total = link.total + length * link.direction;
      link.residual = link.residual - length * link.change;
    }
    return length * power;
  }

  std::vector<Link> links_;
  std::vector<int> nodes_;  // the coupled ones, parents first
};

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
