// Semi-implicit integration, velocities before positions, as in MuJoCo's Euler and implicitfast.
#if defined(TANDEM_SIMD_INTEGRATOR_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_INTEGRATOR_
#undef TANDEM_SIMD_INTEGRATOR_
#else
#define TANDEM_SIMD_INTEGRATOR_
#endif

#include "actuators-inl.hpp"
#include "fluid-inl.hpp"
#include "joint_space-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// Implicit damping D with timestep h turns the acceleration a into a - (M + hD)^-1 hD a. This
// stores the correction in each joint's step.
inline void implicit_damping_step(State& s, JointSpaceSystem* system) {
  const Mechanism& mechanism = s.mechanism;
  const float timestep = mechanism.timestep;
  ptrdiff_t fluid_body = mechanism.is_implicit ? std::ssize(mechanism.fluid_bodies) - 1 : -1;
  for (int i = 1; fluid_body >= 0 && i < s.node_count(); ++i) {
    propagate_step(s, i, [](const DofState& dof, const Spatial& /*motion*/) HWY_ATTR {
      return dof.acceleration;
    });
  }
  const auto add_drag = [&](int node, ArticulatedBody& subtree) HWY_ATTR {
    for (; fluid_body >= 0 && mechanism.fluid_bodies[fluid_body].node == node; --fluid_body) {
      const SpatialInertia damping = Drag(s, fluid_body).damping(timestep);
      subtree = {subtree.inertia + damping, subtree.wrench - damping * s.nodes[node].step};
    }
  };
  const auto joint_term = [&](const DofState& dof) HWY_ATTR {
    return JointTerm{dof.armature + timestep * dof.damping,
                     -timestep * dof.damping * dof.acceleration};
  };
  if (mechanism.damped_coordinates.empty()) {
    aba_backward(s, add_drag, joint_term);
    aba_forward(s);
    return;
  }
  system->begin_pattern();
  system->end_pattern();
  system->assemble(s, add_drag, joint_term);
  for (const int i : mechanism.damped_coordinates) {
    const Real damping = timestep * s.coordinates[i].damping;
    system->add_coordinate(s, i, damping,
                           -damping * s.along_coordinate(i, &DofState::acceleration));
  }
  system->solve(s);
}

// Under implicitfast, the gyroscopic torque of a single free body is implicit too. With inertia I
// about the centre of mass, angular velocity w and timestep h, the angular acceleration a becomes
// the b that solves
//   I b + h (b x I w + w x I b) = I a.
HWY_INLINE void add_gyroscopic_step(State& s, const Node& node, const NodeState& self) {
  const float timestep = s.mechanism.timestep;
  DofState* dofs = &s.dofs[node.first_dof];
  const Vec3& omega = self.velocity.angular;
  const Vec3& first_moment = self.inertia.first_moment;
  const Vec3 com = 1 / self.inertia.mass * first_moment;
  const auto momentum = [&](const Vec3& v) HWY_ATTR {
    return self.inertia.rotational * v - cross(first_moment, cross(v, com)) + dofs[3].armature * v;
  };
  const auto implicit_momentum = [&](const Vec3& v) HWY_ATTR {
    return momentum(v) + timestep * (cross(v, momentum(omega)) + cross(omega, momentum(v)));
  };

  // Solve for b in the body frame, by Cramer's rule.
  const Vec3 explicit_acceleration = s.dof_vector(node.first_dof + 3, &DofState::acceleration) +
                                     s.dof_vector(node.first_dof + 3, &DofState::step);
  const Mat3 columns{implicit_momentum(self.rotation.x), implicit_momentum(self.rotation.y),
                     implicit_momentum(self.rotation.z)};
  const Mat3 adjugate{cross(columns.y, columns.z), cross(columns.z, columns.x),
                      cross(columns.x, columns.y)};
  const Vec3 implicit_acceleration =
      1 / dot(columns.x, adjugate.x) *
      mul_transposed(adjugate, momentum(self.rotation * explicit_acceleration));

  const Vec3 angular = self.rotation * implicit_acceleration;
  const Vec3 linear_change =
      cross(self.rotation * (explicit_acceleration - implicit_acceleration), com) -
      timestep * (cross(angular, cross(omega, com)) + cross(omega, cross(angular, com)));
  const std::array<Real, 6> change{linear_change.x,
                                   linear_change.y,
                                   linear_change.z,
                                   implicit_acceleration.x - explicit_acceleration.x,
                                   implicit_acceleration.y - explicit_acceleration.y,
                                   implicit_acceleration.z - explicit_acceleration.z};
  for (int i = 0; i < 6; ++i) dofs[i].step += change[i];
}

// Moves each joint by `seconds` times one field of its degrees of freedom.
inline void advance_positions(State& s, float seconds, Real DofState::*velocity) {
  for (int i = 1; i < s.node_count(); ++i) {
    const Node& node = s.mechanism.nodes[i];
    const int linear_dofs = node.is_scalar() ? 1 : node.angular_dof() - node.first_dof;
    for (int d = 0; d < linear_dofs; ++d) {
      s.qpos[node.qpos + d] += seconds * s.dofs[node.first_dof + d].*velocity;
    }
    if (node.is_scalar()) continue;
    const Quaternion orientation =
        s.joint_quaternion(node) *
        from_rotation_vector(seconds * s.dof_vector(node.angular_dof(), velocity));
    s.qpos[node.quaternion()] = orientation.w;
    write_vector(orientation.v, &s.qpos[node.quaternion() + 1]);
  }
}

inline void integrate(State& s, JointSpaceSystem* system) {
  const Mechanism& mechanism = s.mechanism;
  if (mechanism.has_implicit_damping) {
    implicit_damping_step(s, system);
  } else {
    for (DofState& dof : s.dofs) dof.step = 0;
  }
  for (int i = 1; mechanism.is_implicit && i < s.node_count(); ++i) {
    const Node& node = mechanism.nodes[i];
    if (node.is_single_free_body) add_gyroscopic_step(s, node, s.nodes[i]);
  }
  for (DofState& dof : s.dofs) dof.velocity += mechanism.timestep * (dof.acceleration + dof.step);
  advance_positions(s, mechanism.timestep, &DofState::velocity);
  advance_activations(s);
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
