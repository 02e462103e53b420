// Semi-implicit integration, velocities before positions, as in MuJoCo's Euler and implicitfast.
#if defined(TANDEM_SIMD_INTEGRATOR_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_INTEGRATOR_
#undef TANDEM_SIMD_INTEGRATOR_
#else
#define TANDEM_SIMD_INTEGRATOR_
#endif

#include "aba-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// Implicit damping D with timestep h turns the acceleration a into a - (M + hD)^-1 hD a. This
// stores the correction in each joint's step.
inline void implicit_damping_step(State& s) {
  const float timestep = s.mechanism.timestep;
  aba_backward(
      s, [](int /*node*/, ArticulatedBody& /*subtree*/) {},
      [&](const DofState& dof) HWY_ATTR {
        return JointTerm{dof.armature + timestep * dof.damping,
                         -timestep * dof.damping * dof.acceleration};
      });
  aba_forward(s);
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

inline void integrate(State& s) {
  const Mechanism& mechanism = s.mechanism;
  const float timestep = mechanism.timestep;
  if (mechanism.has_implicit_damping) {
    implicit_damping_step(s);
  } else {
    for (DofState& dof : s.dofs) dof.step = 0;
  }
  for (int i = 1; i < s.node_count(); ++i) {
    const Node& node = mechanism.nodes[i];
    if (mechanism.is_implicit && node.is_single_free_body) add_gyroscopic_step(s, node, s.nodes[i]);
    DofState* dofs = &s.dofs[node.first_dof];
    for (int d = 0; d < node.end_dof - node.first_dof; ++d) {
      dofs[d].velocity += timestep * (dofs[d].acceleration + dofs[d].step);
      if (d < 3) s.qpos[node.qpos + d] += timestep * dofs[d].velocity;
    }
    if (node.joint != mjJNT_FREE) continue;
    const Quaternion orientation =
        s.nodes[i].orientation *
        from_rotation_vector(timestep * s.dof_vector(node.first_dof + 3, &DofState::velocity));
    s.qpos[node.qpos + 3] = orientation.w;
    s.qpos[node.qpos + 4] = orientation.v.x;
    s.qpos[node.qpos + 5] = orientation.v.y;
    s.qpos[node.qpos + 6] = orientation.v.z;
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
