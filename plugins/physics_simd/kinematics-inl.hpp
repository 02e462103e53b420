// Each node's pose and velocity, and each degree of freedom's axis.
#if defined(TANDEM_SIMD_KINEMATICS_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_KINEMATICS_
#undef TANDEM_SIMD_KINEMATICS_
#else
#define TANDEM_SIMD_KINEMATICS_
#endif

#include "state-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

HWY_INLINE void place_free_node(State& s, const Node& node, NodeState& self) {
  self.orientation = s.free_orientation(node);
  self.axes = to_axes(self.orientation);
  self.origin = s.free_position(node);
  DofState* dofs = &s.dofs[node.first_dof];
  dofs[0].axis = {1, 0, 0};
  dofs[1].axis = {0, 1, 0};
  dofs[2].axis = {0, 0, 1};
  dofs[3].axis = self.axes.x;
  dofs[4].axis = self.axes.y;
  dofs[5].axis = self.axes.z;
  self.velocity = {self.axes * s.three(node.first_dof + 3, &DofState::velocity),
                   s.three(node.first_dof, &DofState::velocity)};
}

HWY_INLINE void place_jointed_node(State& s, const Node& node, NodeState& self) {
  const NodeState& parent = s.nodes[node.parent];
  DofState& dof = s.dofs[node.first_dof];
  const bool turns = node.joint == mjJNT_HINGE;
  const Real travel = s.qpos[node.qpos] - node.reference;
  const Vec3 axis = parent.axes * spread(node.axis);
  Vec3 offset = parent.axes * spread(node.offset);
  Quaternion local = spread(node.unturned);
  if (turns) {
    const Real cosine = cos(0.5F * travel);
    const Real sine = sin(0.5F * travel);
    const Quaternion half_turned = spread(node.half_turned);
    local = {cosine * local.w + sine * half_turned.w, cosine * local.v + sine * half_turned.v};
  } else {
    offset = offset + travel * axis;
  }
  dof.axis = axis;
  self.orientation = parent.orientation * local;
  self.axes = to_axes(self.orientation);
  self.offset = offset;
  self.origin = parent.origin + offset;
  self.velocity = add_along(motion_at(offset, parent.velocity), turns, axis, dof.velocity);
}

inline void find_kinematics(State& s) {
  s.nodes[0].orientation = {1, {0, 0, 0}};
  s.nodes[0].axes = to_axes(s.nodes[0].orientation);
  for (int i = 1; i < s.node_count(); ++i) {
    const Node& node = s.mechanism.nodes[i];
    if (node.joint == mjJNT_FREE) {
      place_free_node(s, node, s.nodes[i]);
    } else {
      place_jointed_node(s, node, s.nodes[i]);
    }
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
