// MuJoCo's soft constraints: the impedance, weight and reference acceleration of each limit,
// friction loss, scalar equality and contact.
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
HWY_INLINE Real constraint_weight(const SolverParams& params, Real impedance, Real invweight) {
  return impedance / max((1 - impedance) * invweight, params.min_regularizer);
}

HWY_INLINE ScalarConstraint make_friction_loss(int index, const SolverParams& params, Real loss,
                                               Real velocity, Real invweight) {
  return {
      index, true, constraint_weight(params, params.dmin, invweight), -params.damping * velocity,
      -loss, loss};
}

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

HWY_INLINE ScalarConstraint make_equality(int index, const SolverParams& params, Real violation,
                                          Real velocity, Real invweight) {
  const Real impedance = compute_impedance(params, violation);
  return {index,
          false,
          constraint_weight(params, impedance, invweight),
          -params.damping * velocity - params.stiffness * impedance * violation,
          -kInfinity,
          kInfinity};
}

// An equality that only pushes back, and has no weight where the violation is zero.
HWY_INLINE ScalarConstraint make_limit(int index, const SolverParams& params, Real violation,
                                       Real velocity, Real invweight) {
  ScalarConstraint limit = make_equality(index, params, violation, velocity, invweight);
  limit.weight = zero_unless(abs(violation) > 0, limit.weight);
  limit.min_force = zero_unless(violation > 0, -kInfinity);
  limit.max_force = zero_unless(violation < 0, kInfinity);
  return limit;
}

inline void make_joint_constraints(State& s) {
  const Mechanism& mechanism = s.mechanism;
  s.joint_constraint_count = 0;
  for (int i = 0; i < s.dof_count(); ++i) {
    const Dof& dof = mechanism.dofs[i];
    const Real velocity = s.dofs[i].velocity;
    const Real invweight = s.scalar(mechanism.layout.dof_invweight + i);
    if (dof.has_friction_loss) {
      s.joint_constraints[s.joint_constraint_count++] =
          make_friction_loss(i, dof.friction_params, s.scalar(mechanism.layout.friction_loss + i),
                             velocity, invweight);
    }
    if (!dof.is_limited) continue;
    const Real position = s.qpos[mechanism.nodes[dof.node].qpos];
    const Real violation = position - clamp(position, dof.range.low, dof.range.high);
    if (!any(s.live & (abs(violation) > 0))) continue;
    s.joint_constraints[s.joint_constraint_count++] =
        make_limit(i, dof.limit_params, violation, velocity, invweight);
  }
}

inline void make_coordinate_constraints(State& s) {
  s.coordinate_constraints.clear();
  ptrdiff_t invweights = s.mechanism.layout.constraint_invweight;
  for (const auto& [kind, index, params, range] : s.mechanism.coordinate_constraints) {
    const Real length = s.coordinates[index].length;
    const Real velocity = s.coordinates[index].velocity;
    const Real invweight = s.scalar(invweights++);
    if (kind == CoordinateConstraint::Kind::kEquality) {
      s.coordinate_constraints.push_back(make_equality(index, params, length, velocity, invweight));
    } else if (kind == CoordinateConstraint::Kind::kFrictionLoss) {
      s.coordinate_constraints.push_back(
          make_friction_loss(index, params, range.high, velocity, invweight));
    } else if (const Real violation = length - clamp(length, range.low, range.high);
               any(s.live & (abs(violation) > 0))) {
      s.coordinate_constraints.push_back(make_limit(index, params, violation, velocity, invweight));
    }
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
  contact.weight = weight_scale * constraint_weight(pair.solver_params, impedance, invweight);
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
