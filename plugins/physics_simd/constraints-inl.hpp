// MuJoCo's soft constraints: how hard each limit, friction loss and contact pulls, and to what.
#if defined(TANDEM_SIMD_CONSTRAINTS_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_CONSTRAINTS_
#undef TANDEM_SIMD_CONSTRAINTS_
#else
#define TANDEM_SIMD_CONSTRAINTS_
#endif

#include <limits>

#include "shapes-inl.hpp"
#include "state-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// MuJoCo lets a constraint be 1e9 times as stiff, which floats cannot solve and no step can show.
inline constexpr float kLeastSoftness = 1e-6F;

HWY_INLINE Real find_impedance(const Softness& softness, Real violation) {
  const Real x = min(abs(violation) * softness.inverse_width, 1);
  const Mask is_low = x <= softness.midpoint;
  const Real span = select(is_low, softness.midpoint, 1 - softness.midpoint);
  const Real from_end = span * pow(select(is_low, x, 1 - x) / span, softness.power);
  return softness.near_impedance + (softness.far_impedance - softness.near_impedance) *
                                       select(is_low, from_end, 1 - from_end);
}

// `mobility` is the acceleration that a unit force gives in the model's rest pose.
HWY_INLINE Real find_weight(Real impedance, Real mobility) {
  return impedance / max((1 - impedance) * mobility, kLeastSoftness);
}

inline void find_joint_rows(State& s) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Mechanism& mechanism = s.mechanism;
  s.row_count = 0;
  for (int i = 0; i < s.dof_count(); ++i) {
    const Dof& dof = mechanism.dofs[i];
    const Real velocity = s.dofs[i].velocity;
    const Real mobility = s.number(mechanism.layout.dof_mobility + i);
    if (dof.friction_loss > 0) {
      const Softness& softness = dof.friction_softness;
      s.rows[s.row_count++] = {i, find_weight(softness.near_impedance, mobility),
                               -softness.damping * velocity, -dof.friction_loss, dof.friction_loss};
    }
    if (!dof.is_limited) continue;
    const Real position = s.qpos[mechanism.nodes[dof.node].qpos];
    const Real excess = position - clamp(position, dof.range.low, dof.range.high);
    const Mask is_beyond = s.live & (abs(excess) > 0);
    if (!any(is_beyond)) continue;
    const Softness& softness = dof.limit_softness;
    const Real impedance = find_impedance(softness, excess);
    s.rows[s.row_count++] = {i, only(is_beyond, find_weight(impedance, mobility)),
                             -softness.damping * velocity - softness.stiffness * impedance * excess,
                             only(excess > 0, -kInfinity), only(excess < 0, kInfinity)};
  }
}

// Sliding twice, torsion, and rolling twice.
HWY_INLINE Real find_friction(const State& s, const Pair& pair, int direction) {
  constexpr std::array kColumns{0, 0, 1, 2, 2};
  const ptrdiff_t column = s.mechanism.layout.surface + kColumns[direction];
  const Real first = s.number(column + ptrdiff_t{Layout::kSurfaceSize} * pair.first);
  const Real second = s.number(column + ptrdiff_t{Layout::kSurfaceSize} * pair.second);
  Real friction = first;
  if (pair.friction_from == FrictionFrom::kPair) {
    friction = s.number(s.mechanism.layout.pair_friction +
                        ptrdiff_t{Layout::kPairFrictionSize} * pair.element + direction);
  }
  if (pair.friction_from == FrictionFrom::kSecond) friction = second;
  if (pair.friction_from == FrictionFrom::kLarger) friction = max(first, second);
  if (pair.friction_from == FrictionFrom::kSmaller) friction = min(first, second);
  if (pair.friction_from == FrictionFrom::kGeometricMean) friction = sqrt(first * second);
  return max(friction, static_cast<float>(mjMINMU));
}

// The motion of the contact's node at its point, relative to the other node's.
HWY_INLINE Spatial relative_motion(const State& s, const Contact& contact,
                                   Spatial NodeState::*field) {
  const Spatial own = motion_at(contact.point, s.nodes[contact.node].*field);
  if (contact.other == 0) return own;
  return own - motion_at(contact.other_point, s.nodes[contact.other].*field);
}

HWY_INLINE Real along_row(const Contact& contact, int row, const Spatial& motion) {
  return part_along(motion, row >= 3, contact.rows[row]);
}

// `touch` has its point from the node's origin, and a normal that points into the node.
HWY_INLINE void make_contact(const State& s, const Pair& pair, const Touch& touch,
                             Contact& contact) {
  const Mechanism& mechanism = s.mechanism;
  const ptrdiff_t mobilities = mechanism.layout.surface + 3;
  Real mobility = s.number(mobilities + ptrdiff_t{Layout::kSurfaceSize} * pair.first) +
                  s.number(mobilities + ptrdiff_t{Layout::kSurfaceSize} * pair.second);
  const Vec3& normal = touch.normal;
  Real normal_scale = 1;
  Real weight_scale = 1;
  if (contact.dimension > 1) {
    const Mask is_near_y = abs(normal.y) >= 0.5F;
    const Vec3 hint = select(dot(touch.tangent, touch.tangent) > 0, touch.tangent,
                             {0, only(!is_near_y, 1), only(is_near_y, 1)});
    const Vec3 tangent = direction(hint - dot(hint, normal) * normal, {1, 0, 0});
    const std::array<Vec3, 3> frame{normal, tangent, cross(normal, tangent)};
    for (int i = 1; i < contact.dimension; ++i) {
      contact.rows[i] = find_friction(s, pair, i - 1) * frame[i % 3];
    }
    const Real sliding = find_friction(s, pair, 0);
    const Real slope = sliding * (1 / std::sqrt(mechanism.impedance_ratio));
    contact.cone_slope = slope;
    if (mechanism.has_elliptic_cones) {
      normal_scale = slope;
      weight_scale = 1 / (slope * slope);
    } else {
      // As friction vanishes, MuJoCo's pyramid grows rigid, and its bodies can fly apart.
      constexpr float kLeastShare = 1e-3F;
      mobility = mobility * max(2 * slope * slope * (1 + sliding * sliding), kLeastShare);
    }
  }
  contact.rows[0] = normal_scale * normal;
  contact.point = touch.point;
  contact.other_point =
      touch.point + (s.nodes[contact.node].origin - s.nodes[contact.other].origin);

  const Real violation = touch.distance - pair.margin;
  const Real impedance = find_impedance(pair.softness, violation);
  const Spatial velocity = relative_motion(s, contact, &NodeState::velocity);
  contact.weight = weight_scale * find_weight(impedance, mobility);
  contact.residual[0] = pair.softness.damping * along_row(contact, 0, velocity) +
                        pair.softness.stiffness * normal_scale * impedance * violation;
  for (int i = 1; i < contact.dimension; ++i) {
    contact.residual[i] = pair.friction_damping * along_row(contact, i, velocity);
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
