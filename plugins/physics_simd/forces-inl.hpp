// Smooth (non-constraint) forces: gravity, Coriolis and centrifugal forces, applied wrenches,
// drag, springs, dampers, gravity compensation and actuators.
//
// They are stored as the residual_force of each node and joint at qacc = 0. The solver's backward
// pass sums them over the tree.
#if defined(TANDEM_SIMD_FORCES_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_FORCES_
#undef TANDEM_SIMD_FORCES_
#else
#define TANDEM_SIMD_FORCES_
#endif

#include "actuators-inl.hpp"
#include "fluid-inl.hpp"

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
//   ball:         w x (its angular velocity)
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
  if (node.joint == mjJNT_BALL) {
    return {add_cross(bias_acceleration.angular, omega, self.velocity.angular),
            bias_acceleration.linear};
  }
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
    NodeState& self = s.nodes[mechanism.bodies[mechanism.pushed_bodies[i]].frame];
    const Vec3 point = self.rotation * s.vector(mechanism.layout.wrench_point + 3 * i);
    self.residual_force = self.residual_force + wrench_at_origin(point, s.applied_wrenches[i]);
  }
  add_fluid_forces(s);
}

HWY_INLINE void add_spring(State& s, const Node& node, float stiffness) {
  const std::vector<float>& rest = s.mechanism.spring_qpos;
  const int linear_dofs = node.is_scalar() ? 1 : node.angular_dof() - node.first_dof;
  for (int i = 0; i < linear_dofs; ++i) {
    s.dofs[node.first_dof + i].residual_force -=
        stiffness * (s.qpos[node.qpos + i] - rest[node.qpos + i]);
  }
  if (node.is_scalar()) return;
  const float* q = &rest[node.quaternion()];
  const Quaternion inverse_rest{q[0], {-q[1], -q[2], -q[3]}};
  const Vec3 torque = stiffness * to_rotation_vector(inverse_rest * s.joint_quaternion(node));
  DofState* dofs = &s.dofs[node.angular_dof()];
  dofs[0].residual_force -= torque.x;
  dofs[1].residual_force -= torque.y;
  dofs[2].residual_force -= torque.z;
}

inline void add_tendon_spring(State& s, const TendonSpring& spring) {
  CoordinateState& tendon = s.coordinates[spring.coordinate];
  const Real stretch =
      tendon.length - clamp(tendon.length, spring.rest_length.low, spring.rest_length.high);
  Real elastic = spring.stiffness * stretch;
  Real viscous = spring.damping * tendon.velocity;
  Real damping = spring.damping;
  if (spring.is_cable) {
    // The damper's force saturates smoothly, at -1 and 2 times the spring's.
    elastic = max(elastic, 0);
    const Real bound = select(viscous > 0, 2 * elastic, elastic);
    const Real share = bound / max(sqrt(bound * bound + viscous * viscous), kTiny);
    viscous = share * viscous;
    damping = share * share * share * damping;
  }
  s.add_coordinate_force(spring.coordinate, -(elastic + viscous));
  tendon.damping += damping;
}

// Sets joint_scratch to the joint forces that carry the compensated weight.
inline void compute_gravity_compensation(State& s) {
  const Mechanism& mechanism = s.mechanism;
  const Vec3 up = -s.vector(mechanism.layout.gravity);
  for (int i = 0; i < s.node_count(); ++i) {
    const ptrdiff_t mass = mechanism.layout.gravcomp + Layout::kGravcompSize * i;
    s.nodes[i].step_wrench = {cross(s.nodes[i].rotation * s.vector(mass + 1), up),
                              s.scalar(mass) * up};
  }
  for (int i = s.node_count() - 1; i > 0; --i) {
    const Node& node = mechanism.nodes[i];
    const Spatial& wrench = s.nodes[i].step_wrench;
    for (int d = node.first_dof; d < node.end_dof; ++d) {
      s.joint_scratch[d] = project_on_axis(wrench, mechanism.dofs[d].is_revolute, s.dofs[d].axis);
    }
    Spatial& parent = s.nodes[node.parent].step_wrench;
    parent = parent + wrench_at_origin(s.nodes[i].offset, wrench);
  }
}

inline void compute_joint_forces(State& s) {
  const Mechanism& mechanism = s.mechanism;
  for (int i = 0; i < s.dof_count(); ++i) {
    DofState& dof = s.dofs[i];
    dof.residual_force = 0;
    dof.damping = s.scalar(mechanism.layout.damping + i);
    dof.armature = s.scalar(mechanism.layout.armature + i);
  }
  for (int i = 0; i < std::ssize(s.ctrl); ++i) add_actuator(s, i);
  if (mechanism.has_gravcomp) compute_gravity_compensation(s);
  for (int i = 0; i < s.dof_count(); ++i) {
    const Dof& model = mechanism.dofs[i];
    DofState& dof = s.dofs[i];
    Real actuated = dof.residual_force;
    const Real damping = s.scalar(mechanism.layout.damping + i);
    Real passive = -damping * dof.velocity;
    if (mechanism.has_gravcomp) {
      (model.has_actuator_gravcomp ? actuated : passive) += s.joint_scratch[i];
    }
    // Actuators that saturate the joint's actuatorfrcrange add no implicit damping.
    dof.damping = select(is_inside(actuated, model.actuator_force_range), dof.damping, damping);
    dof.residual_force = saturate(actuated, model.actuator_force_range) + passive;
  }
  for (int i = 1; i < s.node_count(); ++i) {
    const Node& node = mechanism.nodes[i];
    const float stiffness = mechanism.dofs[node.first_dof].stiffness;
    if (stiffness != 0) add_spring(s, node, stiffness);
  }
  for (const TendonSpring& spring : mechanism.tendon_springs) add_tendon_spring(s, spring);
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
