// Forward kinematics: each node's pose and velocity, and each degree of freedom's axis.
#if defined(TANDEM_SIMD_KINEMATICS_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_KINEMATICS_
#undef TANDEM_SIMD_KINEMATICS_
#else
#define TANDEM_SIMD_KINEMATICS_
#endif

#include "state-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

HWY_INLINE void free_joint_kinematics(State& s, const Node& node, NodeState& self) {
  self.orientation = s.joint_quaternion(node);
  self.rotation = to_matrix(self.orientation);
  self.origin = s.free_position(node);
  DofState* dofs = &s.dofs[node.first_dof];
  dofs[0].axis = {1, 0, 0};
  dofs[1].axis = {0, 1, 0};
  dofs[2].axis = {0, 0, 1};
  dofs[3].axis = self.rotation.x;
  dofs[4].axis = self.rotation.y;
  dofs[5].axis = self.rotation.z;
  self.velocity = {self.rotation * s.dof_vector(node.first_dof + 3, &DofState::velocity),
                   s.dof_vector(node.first_dof, &DofState::velocity)};
}

HWY_INLINE void scalar_joint_kinematics(State& s, const Node& node, NodeState& self) {
  const NodeState& parent = s.nodes[node.parent_frame];
  DofState& dof = s.dofs[node.first_dof];
  const bool is_revolute = node.joint == mjJNT_HINGE;
  const Real displacement = s.qpos[node.qpos] - node.qpos0;
  const Vec3 axis = parent.rotation * broadcast(node.axis);
  Vec3 offset = parent.rotation * broadcast(node.offset);
  Quaternion local = broadcast(node.quat0);
  if (is_revolute) {
    const Real cosine = cos(0.5F * displacement);
    const Real sine = sin(0.5F * displacement);
    const Quaternion quat0_axis = broadcast(node.quat0_axis);
    local = {cosine * local.w + sine * quat0_axis.w, cosine * local.v + sine * quat0_axis.v};
  } else {
    offset = offset + displacement * axis;
  }
  dof.axis = axis;
  self.orientation = parent.orientation * local;
  self.rotation = to_matrix(self.orientation);
  self.offset = offset;
  self.origin = parent.origin + offset;
  self.velocity =
      add_along_axis(motion_at_point(offset, parent.velocity), is_revolute, axis, dof.velocity);
}

HWY_NOINLINE inline void ball_joint_kinematics(State& s, const Node& node, NodeState& self) {
  const NodeState& parent = s.nodes[node.parent_frame];
  self.orientation = parent.orientation * broadcast(node.quat0) * s.joint_quaternion(node);
  self.rotation = to_matrix(self.orientation);
  self.offset = parent.rotation * broadcast(node.offset);
  self.origin = parent.origin + self.offset;
  DofState* dofs = &s.dofs[node.first_dof];
  dofs[0].axis = self.rotation.x;
  dofs[1].axis = self.rotation.y;
  dofs[2].axis = self.rotation.z;
  self.velocity = motion_at_point(self.offset, parent.velocity);
  self.velocity.angular =
      self.velocity.angular + self.rotation * s.dof_vector(node.first_dof, &DofState::velocity);
}

// Poses the frames that do not move.
inline void place_fixed_frames(State& s) {
  s.nodes[0].orientation = {1, {0, 0, 0}};
  s.nodes[0].rotation = to_matrix(s.nodes[0].orientation);
  ptrdiff_t pose = s.mechanism.layout.poses;
  for (size_t i = s.node_count(); i < s.nodes.size(); ++i, pose += Layout::kPoseSize) {
    s.nodes[i].origin = s.vector(pose);
    s.nodes[i].orientation = normalised({s.scalar(pose + 3), s.vector(pose + 4)});
    s.nodes[i].rotation = to_matrix(s.nodes[i].orientation);
  }
}

inline void forward_kinematics(State& s) {
  for (int i = 1; i < s.node_count(); ++i) {
    const Node& node = s.mechanism.nodes[i];
    if (node.joint == mjJNT_FREE) {
      free_joint_kinematics(s, node, s.nodes[i]);
    } else if (node.joint == mjJNT_BALL) {
      ball_joint_kinematics(s, node, s.nodes[i]);
    } else {
      scalar_joint_kinematics(s, node, s.nodes[i]);
    }
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
