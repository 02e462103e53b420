// MuJoCo's soft constraints: the impedance, weight and reference acceleration of each joint limit,
// friction loss and contact.
#if defined(TANDEM_SIMD_CONSTRAINTS_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_CONSTRAINTS_
#undef TANDEM_SIMD_CONSTRAINTS_
#else
#define TANDEM_SIMD_CONSTRAINTS_
#endif

#include <limits>

#include "primitives-inl.hpp"
#include "state-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// Lower bound on impedance * R. MuJoCo's 1e-15 is too stiff to solve in float32.
inline constexpr float kMinRegularizer = 1e-6F;

// solimp's sigmoid: two power curves that join at the midpoint, from dmin to dmax.
HWY_INLINE Real compute_impedance(const SolverParams& params, Real violation) {
  const Real x = min(abs(violation) * params.inverse_width, 1);
  const Mask is_low = x <= params.midpoint;
  const Real span = select(is_low, params.midpoint, 1 - params.midpoint);
  const Real from_end = span * pow(select(is_low, x, 1 - x) / span, params.power);
  return params.dmin + (params.dmax - params.dmin) * select(is_low, from_end, 1 - from_end);
}

// 1 / R, where the regulariser is R = (1 - impedance) / impedance * invweight. `invweight`
// approximates the constraint's diagonal entry of J M^-1 J^T at qpos0.
HWY_INLINE Real constraint_weight(Real impedance, Real invweight) {
  return impedance / max((1 - impedance) * invweight, kMinRegularizer);
}

inline void make_joint_constraints(State& s) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Mechanism& mechanism = s.mechanism;
  s.joint_constraint_count = 0;
  for (int i = 0; i < s.dof_count(); ++i) {
    const Dof& dof = mechanism.dofs[i];
    const Real velocity = s.dofs[i].velocity;
    const Real invweight = s.scalar(mechanism.layout.dof_invweight + i);
    if (dof.friction_loss > 0) {
      const SolverParams& params = dof.friction_params;
      s.joint_constraints[s.joint_constraint_count++] = {
          i, constraint_weight(params.dmin, invweight), -params.damping * velocity,
          -dof.friction_loss, dof.friction_loss};
    }
    if (!dof.is_limited) continue;
    const Real position = s.qpos[mechanism.nodes[dof.node].qpos];
    const Real violation = position - clamp(position, dof.range.low, dof.range.high);
    const Mask is_violated = s.live & (abs(violation) > 0);
    if (!any(is_violated)) continue;
    const SolverParams& params = dof.limit_params;
    const Real impedance = compute_impedance(params, violation);
    s.joint_constraints[s.joint_constraint_count++] = {
        i, zero_unless(is_violated, constraint_weight(impedance, invweight)),
        -params.damping * velocity - params.stiffness * impedance * violation,
        zero_unless(violation > 0, -kInfinity), zero_unless(violation < 0, kInfinity)};
  }
}

// `direction` is 0 or 1 for sliding, 2 for torsion, and 3 or 4 for rolling.
HWY_INLINE Real friction_coefficient(const State& s, const Pair& pair, int direction) {
  constexpr std::array kColumns{0, 0, 1, 2, 2};
  const ptrdiff_t column = s.mechanism.layout.shape_params + kColumns[direction];
  const Real first = s.scalar(column + ptrdiff_t{Layout::kShapeParamsSize} * pair.first);
  const Real second = s.scalar(column + ptrdiff_t{Layout::kShapeParamsSize} * pair.second);
  Real friction = first;
  if (pair.friction_mix == FrictionMix::kPair) {
    friction = s.scalar(s.mechanism.layout.pair_friction +
                        ptrdiff_t{Layout::kPairFrictionSize} * pair.pair_id + direction);
  }
  if (pair.friction_mix == FrictionMix::kSecond) friction = second;
  if (pair.friction_mix == FrictionMix::kMax) friction = max(first, second);
  if (pair.friction_mix == FrictionMix::kMin) friction = min(first, second);
  if (pair.friction_mix == FrictionMix::kGeometricMean) friction = sqrt(first * second);
  return max(friction, static_cast<float>(mjMINMU));
}

// The motion of the contact's node relative to the other node, at the contact point.
HWY_INLINE Spatial relative_motion(const State& s, const Contact& contact,
                                   Spatial NodeState::*field) {
  const Spatial node_motion = motion_at_point(contact.point, s.nodes[contact.node].*field);
  if (contact.other == 0) return node_motion;
  return node_motion - motion_at_point(contact.other_point, s.nodes[contact.other].*field);
}

HWY_INLINE Real jacobian_row_times(const Contact& contact, int row, const Spatial& motion) {
  return project_on_axis(motion, row >= 3, contact.jacobian[row]);
}

// `geometry.point` is relative to the node's origin, and its normal points into the node.
HWY_INLINE void make_contact(const State& s, const Pair& pair, const ContactGeometry& geometry,
                             Contact& contact) {
  const Mechanism& mechanism = s.mechanism;
  const ptrdiff_t invweights = mechanism.layout.shape_params + 3;
  Real invweight = s.scalar(invweights + ptrdiff_t{Layout::kShapeParamsSize} * pair.first) +
                   s.scalar(invweights + ptrdiff_t{Layout::kShapeParamsSize} * pair.second);
  const Vec3& normal = geometry.normal;
  Real normal_scale = 1;
  Real weight_scale = 1;
  if (contact.condim > 1) {
    const Mask is_near_y = abs(normal.y) >= 0.5F;
    const Vec3 hint = select(dot(geometry.tangent, geometry.tangent) > 0, geometry.tangent,
                             {0, zero_unless(!is_near_y, 1), zero_unless(is_near_y, 1)});
    const Vec3 tangent = normalised_or(hint - dot(hint, normal) * normal, {1, 0, 0});
    const std::array<Vec3, 3> frame{normal, tangent, cross(normal, tangent)};
    for (int i = 1; i < contact.condim; ++i) {
      contact.jacobian[i] = friction_coefficient(s, pair, i - 1) * frame[i % 3];
    }
    const Real sliding = friction_coefficient(s, pair, 0);
    const Real mu = sliding * (1 / std::sqrt(mechanism.impratio));
    contact.mu = mu;
    if (mechanism.has_elliptic_cones) {
      normal_scale = mu;
      weight_scale = 1 / (mu * mu);
    } else {
      // A pyramid's R is proportional to mu^2. Without a bound, a nearly frictionless contact
      // becomes rigid and can throw bodies apart, as it does in MuJoCo.
      constexpr float kMinPyramidScale = 1e-3F;
      invweight = invweight * max(2 * mu * mu * (1 + sliding * sliding), kMinPyramidScale);
    }
  }
  contact.jacobian[0] = normal_scale * normal;
  contact.point = geometry.point;
  contact.other_point =
      geometry.point + (s.nodes[contact.node].origin - s.nodes[contact.other].origin);

  const Real violation = geometry.distance - pair.margin;
  const Real impedance = compute_impedance(pair.solver_params, violation);
  const Spatial velocity = relative_motion(s, contact, &NodeState::velocity);
  contact.weight = weight_scale * constraint_weight(impedance, invweight);
  // The residual at zero acceleration is -aref.
  contact.residual[0] = pair.solver_params.damping * jacobian_row_times(contact, 0, velocity) +
                        pair.solver_params.stiffness * normal_scale * impedance * violation;
  for (int i = 1; i < contact.condim; ++i) {
    contact.residual[i] = pair.friction_damping * jacobian_row_times(contact, i, velocity);
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
