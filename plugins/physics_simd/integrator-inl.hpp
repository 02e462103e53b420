// Advances velocities, then positions, as MuJoCo's Euler and implicitfast do.
#if defined(TANDEM_SIMD_INTEGRATOR_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_INTEGRATOR_
#undef TANDEM_SIMD_INTEGRATOR_
#else
#define TANDEM_SIMD_INTEGRATOR_
#endif

#include "tree-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// With damping D taken at the end of the step, the acceleration a becomes a - (M + hD)^-1 hD a.
// This leaves the second term as each joint's step.
inline void find_damping_step(State& s) {
  const float timestep = s.mechanism.timestep;
  eliminate(
      s, [](int /*node*/, Articulated& /*subtree*/) {},
      [&](const DofState& dof) HWY_ATTR {
        return JointTerm{dof.armature + timestep * dof.damping,
                         -timestep * dof.damping * dof.acceleration};
      });
  substitute(s);
}

// Under implicitfast, a body that flies alone also has its gyroscopic force taken at the end.
HWY_INLINE void add_gyroscopic_step(State& s, const Node& node, const NodeState& self) {
  const float timestep = s.mechanism.timestep;
  DofState* dofs = &s.dofs[node.first_dof];
  const Vec3& spin = self.velocity.angular;
  const Vec3& moment = self.inertia.moment;
  const Vec3 centre = 1 / self.inertia.mass * moment;
  const auto momentum = [&](const Vec3& turn) HWY_ATTR {
    return self.inertia.rotational * turn - cross(moment, cross(turn, centre)) +
           dofs[3].armature * turn;
  };
  const auto resisted = [&](const Vec3& turn) HWY_ATTR {
    return momentum(turn) + timestep * (cross(turn, momentum(spin)) + cross(spin, momentum(turn)));
  };

  // Cramer's rule, for the turn in the body's own axes.
  const Vec3 before = s.three(node.first_dof + 3, &DofState::acceleration) +
                      s.three(node.first_dof + 3, &DofState::step);
  const Axes columns{resisted(self.axes.x), resisted(self.axes.y), resisted(self.axes.z)};
  const Axes adjugate{cross(columns.y, columns.z), cross(columns.z, columns.x),
                      cross(columns.x, columns.y)};
  const Vec3 after =
      1 / dot(columns.x, adjugate.x) * unrotate(adjugate, momentum(self.axes * before));

  const Vec3 turn = self.axes * after;
  const Vec3 slide =
      cross(self.axes * (before - after), centre) -
      timestep * (cross(turn, cross(spin, centre)) + cross(spin, cross(turn, centre)));
  const std::array<Real, 6> change{
      slide.x, slide.y, slide.z, after.x - before.x, after.y - before.y, after.z - before.z};
  for (int i = 0; i < 6; ++i) dofs[i].step += change[i];
}

inline void integrate(State& s) {
  const Mechanism& mechanism = s.mechanism;
  const float timestep = mechanism.timestep;
  if (mechanism.has_implicit_damping) {
    find_damping_step(s);
  } else {
    for (DofState& dof : s.dofs) dof.step = 0;
  }
  for (int i = 1; i < s.node_count(); ++i) {
    const Node& node = mechanism.nodes[i];
    if (mechanism.is_implicit && node.is_lone_body) add_gyroscopic_step(s, node, s.nodes[i]);
    DofState* dofs = &s.dofs[node.first_dof];
    for (int d = 0; d < node.end_dof - node.first_dof; ++d) {
      dofs[d].velocity += timestep * (dofs[d].acceleration + dofs[d].step);
      if (d < 3) s.qpos[node.qpos + d] += timestep * dofs[d].velocity;
    }
    if (node.joint != mjJNT_FREE) continue;
    const Quaternion turned =
        s.nodes[i].orientation *
        from_turn(timestep * s.three(node.first_dof + 3, &DofState::velocity));
    s.qpos[node.qpos + 3] = turned.w;
    s.qpos[node.qpos + 4] = turned.v.x;
    s.qpos[node.qpos + 5] = turned.v.y;
    s.qpos[node.qpos + 6] = turned.v.z;
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
