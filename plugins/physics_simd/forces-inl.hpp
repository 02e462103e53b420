// Every force but those of constraints: gravity, inertia, pushes, springs, dampers and actuators.
//
// They are left as each node's and joint's surplus at zero acceleration. The solver's sweep sums
// them over the tree.
#if defined(TANDEM_SIMD_FORCES_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_FORCES_
#undef TANDEM_SIMD_FORCES_
#else
#define TANDEM_SIMD_FORCES_
#endif

#include "state-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

HWY_INLINE RigidInertia find_inertia(const State& s, int node) {
  const ptrdiff_t i = s.mechanism.layout.inertia + Layout::kInertiaSize * node;
  const Axes& axes = s.nodes[node].axes;
  return {s.number(i), axes * s.vector(i + 1),
          rotate(axes, {s.number(i + 4), s.number(i + 5), s.number(i + 6), s.number(i + 7),
                        s.number(i + 8), s.number(i + 9)})};
}

HWY_INLINE Spatial find_drift(const State& s, const Node& node, const NodeState& self) {
  const NodeState& parent = s.nodes[node.parent];
  if (node.joint == mjJNT_FREE) return parent.drift;
  const Vec3& spin = parent.velocity.angular;
  const DofState& dof = s.dofs[node.first_dof];
  const bool turns = node.joint == mjJNT_HINGE;
  Spatial drift = motion_at(self.offset, parent.drift);
  drift.linear = add_cross(drift.linear, spin, cross(spin, self.offset));
  return add_along(drift, turns, cross(spin, dof.axis), turns ? dof.velocity : 2 * dof.velocity);
}

inline void find_node_forces(State& s) {
  const Mechanism& mechanism = s.mechanism;
  s.nodes[0].drift.linear = -s.vector(mechanism.layout.gravity);
  for (int i = 1; i < s.node_count(); ++i) {
    NodeState& self = s.nodes[i];
    const Spatial drift = find_drift(s, mechanism.nodes[i], self);
    const RigidInertia inertia = find_inertia(s, i);
    const Vec3& spin = self.velocity.angular;
    const Spatial spent = inertia * drift;
    self.surplus = {cross(inertia.rotational * spin, spin) - spent.angular,
                    cross(cross(spin, inertia.moment), spin) - spent.linear};
    self.drift = drift;
    self.inertia = inertia;
  }
  for (ptrdiff_t i = 0; i < std::ssize(s.pushes); ++i) {
    NodeState& self = s.nodes[mechanism.bodies[mechanism.pushed_bodies[i]].node];
    const Vec3 point = self.axes * s.vector(mechanism.layout.push_point + 3 * i);
    self.surplus = self.surplus + wrench_from(point, s.pushes[i]);
  }
}

// Keeps a NaN, so that the environment is seen to diverge.
HWY_INLINE Real limit(Real value, Interval range) {
  return select(value < range.low, range.low, select(value > range.high, range.high, value));
}

HWY_INLINE void add_actuator(State& s, int index) {
  const Mechanism& mechanism = s.mechanism;
  const Actuator& actuator = mechanism.actuators[index];
  DofState& dof = s.dofs[actuator.dof];
  const Real position = s.qpos[mechanism.nodes[mechanism.dofs[actuator.dof].node].qpos];
  const Vec3 gain = s.vector(mechanism.layout.gain + Layout::kGainSize * index);
  const Real wanted = gain.x * limit(s.ctrl[index], actuator.ctrl) + actuator.bias +
                      actuator.gear * (gain.y * position + gain.z * dof.velocity);
  const Real force = limit(actuator.is_enabled ? wanted : 0, actuator.force);
  s.actuator_forces[index] = actuator.is_enabled ? force : 0;
  dof.surplus += actuator.gear * s.actuator_forces[index];
  if (mechanism.is_implicit && actuator.is_enabled) {
    const Mask is_unsaturated = (force > actuator.force.low) & (force < actuator.force.high);
    dof.damping -= only(is_unsaturated, actuator.gear * actuator.gear * gain.z);
  }
}

HWY_INLINE void add_spring(State& s, const Node& node, float stiffness) {
  const float* rest = &s.mechanism.spring_qpos[node.qpos];
  DofState* dofs = &s.dofs[node.first_dof];
  const int slides = node.joint == mjJNT_FREE ? 3 : 1;
  for (int i = 0; i < slides; ++i) dofs[i].surplus -= stiffness * (s.qpos[node.qpos + i] - rest[i]);
  if (node.joint != mjJNT_FREE) return;
  const Quaternion from_rest{rest[3], {-rest[4], -rest[5], -rest[6]}};
  const Vec3 torque = stiffness * to_turn(from_rest * s.free_orientation(node));
  dofs[3].surplus -= torque.x;
  dofs[4].surplus -= torque.y;
  dofs[5].surplus -= torque.z;
}

inline void find_joint_forces(State& s) {
  const Mechanism& mechanism = s.mechanism;
  for (int i = 0; i < s.dof_count(); ++i) {
    DofState& dof = s.dofs[i];
    dof.surplus = 0;
    dof.damping = mechanism.dofs[i].damping;
    dof.armature = s.number(mechanism.layout.armature + i);
  }
  for (int i = 0; i < std::ssize(s.ctrl); ++i) add_actuator(s, i);
  for (int i = 0; i < s.dof_count(); ++i) {
    const Dof& model = mechanism.dofs[i];
    DofState& dof = s.dofs[i];
    // Actuators that the joint's limit saturates add no implicit damping.
    const Mask is_unsaturated =
        (dof.surplus > model.actuation.low) & (dof.surplus < model.actuation.high);
    dof.damping = select(is_unsaturated, dof.damping, model.damping);
    dof.surplus = limit(dof.surplus, model.actuation) - model.damping * dof.velocity;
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
