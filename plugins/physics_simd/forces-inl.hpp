// Smooth (non-constraint) forces: gravity, Coriolis and centrifugal forces, applied wrenches,
// springs, dampers and actuators.
//
// They are stored as the residual_force of each node and joint at qacc = 0. The solver's backward
// pass sums them over the tree.
#if defined(TANDEM_SIMD_FORCES_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_FORCES_
#undef TANDEM_SIMD_FORCES_
#else
#define TANDEM_SIMD_FORCES_
#endif

#include "state-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

HWY_INLINE RigidInertia world_inertia(const State& s, int node) {
  const ptrdiff_t i = s.mechanism.layout.inertia + Layout::kInertiaSize * node;
  const Mat3& rotation = s.nodes[node].rotation;
  return {s.scalar(i), rotation * s.vector(i + 1),
          rotate(rotation, {s.scalar(i + 4), s.scalar(i + 5), s.scalar(i + 6), s.scalar(i + 7),
                            s.scalar(i + 8), s.scalar(i + 9)})};
}

// Adds to the parent's, whose angular velocity is w:
//   centripetal:  w x (w x offset)
//   hinge:        (w x axis) qvel
//   slide:        2 (w x axis) qvel
HWY_INLINE Spatial compute_bias_acceleration(const State& s, const Node& node,
                                             const NodeState& self) {
  const NodeState& parent = s.nodes[node.parent];
  if (node.joint == mjJNT_FREE) return parent.bias_acceleration;
  const Vec3& omega = parent.velocity.angular;
  const DofState& dof = s.dofs[node.first_dof];
  const bool is_revolute = node.joint == mjJNT_HINGE;
  Spatial bias_acceleration = motion_at_point(self.offset, parent.bias_acceleration);
  bias_acceleration.linear = add_cross(bias_acceleration.linear, omega, cross(omega, self.offset));
  return add_along_axis(bias_acceleration, is_revolute, cross(omega, dof.axis),
                        is_revolute ? dof.velocity : 2 * dof.velocity);
}

inline void compute_node_forces(State& s) {
  const Mechanism& mechanism = s.mechanism;
  s.nodes[0].bias_acceleration.linear = -s.vector(mechanism.layout.gravity);
  for (int i = 1; i < s.node_count(); ++i) {
    NodeState& self = s.nodes[i];
    const Spatial bias_acceleration = compute_bias_acceleration(s, mechanism.nodes[i], self);
    const RigidInertia inertia = world_inertia(s, i);
    const Vec3& omega = self.velocity.angular;
    // Newton-Euler about the origin: -(I a + [w x I_rot w; w x (w x first_moment)]).
    const Spatial bias_wrench = inertia * bias_acceleration;
    self.residual_force = {cross(inertia.rotational * omega, omega) - bias_wrench.angular,
                           cross(cross(omega, inertia.first_moment), omega) - bias_wrench.linear};
    self.bias_acceleration = bias_acceleration;
    self.inertia = inertia;
  }
  for (ptrdiff_t i = 0; i < std::ssize(s.applied_wrenches); ++i) {
    NodeState& self = s.nodes[mechanism.bodies[mechanism.pushed_bodies[i]].node];
    const Vec3 point = self.rotation * s.vector(mechanism.layout.wrench_point + 3 * i);
    self.residual_force = self.residual_force + wrench_at_origin(point, s.applied_wrenches[i]);
  }
}

// Unlike clamp, this always propagates a NaN, so that divergence is detected.
HWY_INLINE Real saturate(Real value, Interval range) {
  return select(value < range.low, range.low, select(value > range.high, range.high, value));
}

HWY_INLINE void add_actuator(State& s, int index) {
  const Mechanism& mechanism = s.mechanism;
  const Actuator& actuator = mechanism.actuators[index];
  DofState& dof = s.dofs[actuator.dof];
  const Real position = s.qpos[mechanism.nodes[mechanism.dofs[actuator.dof].node].qpos];
  const Vec3 gain = s.vector(mechanism.layout.gain + Layout::kGainSize * index);
  const Real unclamped = gain.x * saturate(s.ctrl[index], actuator.ctrl_range) + actuator.bias +
                         actuator.gear * (gain.y * position + gain.z * dof.velocity);
  const Real force = saturate(actuator.is_enabled ? unclamped : 0, actuator.force_range);
  s.actuator_forces[index] = actuator.is_enabled ? force : 0;
  dof.residual_force += actuator.gear * s.actuator_forces[index];
  if (mechanism.is_implicit && actuator.is_enabled) {
    const Mask is_unsaturated =
        (force > actuator.force_range.low) & (force < actuator.force_range.high);
    dof.damping -= zero_unless(is_unsaturated, actuator.gear * actuator.gear * gain.z);
  }
}

HWY_INLINE void add_spring(State& s, const Node& node, float stiffness) {
  const float* rest = &s.mechanism.spring_qpos[node.qpos];
  DofState* dofs = &s.dofs[node.first_dof];
  const int linear_dofs = node.joint == mjJNT_FREE ? 3 : 1;
  for (int i = 0; i < linear_dofs; ++i) {
    dofs[i].residual_force -= stiffness * (s.qpos[node.qpos + i] - rest[i]);
  }
  if (node.joint != mjJNT_FREE) return;
  const Quaternion inverse_rest{rest[3], {-rest[4], -rest[5], -rest[6]}};
  const Vec3 torque = stiffness * to_rotation_vector(inverse_rest * s.free_orientation(node));
  dofs[3].residual_force -= torque.x;
  dofs[4].residual_force -= torque.y;
  dofs[5].residual_force -= torque.z;
}

inline void compute_joint_forces(State& s) {
  const Mechanism& mechanism = s.mechanism;
  for (int i = 0; i < s.dof_count(); ++i) {
    DofState& dof = s.dofs[i];
    dof.residual_force = 0;
    dof.damping = mechanism.dofs[i].damping;
    dof.armature = s.scalar(mechanism.layout.armature + i);
  }
  for (int i = 0; i < std::ssize(s.ctrl); ++i) add_actuator(s, i);
  for (int i = 0; i < s.dof_count(); ++i) {
    const Dof& model = mechanism.dofs[i];
    DofState& dof = s.dofs[i];
    // Actuators that saturate the joint's actuatorfrcrange add no implicit damping.
    const Mask is_unsaturated = (dof.residual_force > model.actuator_force_range.low) &
                                (dof.residual_force < model.actuator_force_range.high);
    dof.damping = select(is_unsaturated, dof.damping, model.damping);
    dof.residual_force =
        saturate(dof.residual_force, model.actuator_force_range) - model.damping * dof.velocity;
  }
  for (int i = 1; i < s.node_count(); ++i) {
    const Node& node = mechanism.nodes[i];
    const float stiffness = mechanism.dofs[node.first_dof].stiffness;
    if (stiffness != 0) add_spring(s, node, stiffness);
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
