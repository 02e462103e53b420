// Connect and weld equalities. A connect is a weld with a torque scale of zero.
#if defined(TANDEM_SIMD_WELDS_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_WELDS_
#undef TANDEM_SIMD_WELDS_
#else
#define TANDEM_SIMD_WELDS_
#endif

#include "constraints-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// The acceleration of a point of a node at qacc = 0, minus gravity.
HWY_INLINE Spatial bias_acceleration_at(const NodeState& node, const Vec3& point) {
  const Spatial at_point = motion_at_point(point, node.bias_acceleration);
  const Vec3& omega = node.velocity.angular;
  return {at_point.angular, add_cross(at_point.linear, omega, cross(omega, point))};
}

// With the ends' positions p and orientations q, the violation is
//   [p1 - p2;  torque_scale * vec(q2^-1 q1)].
// All six rows take their impedance from its norm, and their aref includes -(dJ/dt) v.
inline void make_weld(State& s, const Weld& weld, Real invweight, Real angular_invweight) {
  const auto& [first, second] = weld.ends;
  const NodeState& first_frame = s.nodes[first.frame];
  const NodeState& second_frame = s.nodes[second.frame];
  Contact& rows = s.open_contact(s.mechanism.node_of(first.frame),
                                 s.mechanism.node_of(second.frame), Contact::kWeld);
  rows.point = first_frame.rotation * broadcast(first.position);
  rows.other_point = second_frame.rotation * broadcast(second.position);
  const Quaternion q1 = first_frame.orientation * broadcast(first.quaternion);
  const Quaternion inverse_q2 = conjugate(second_frame.orientation * broadcast(second.quaternion));
  const Spatial violation{
      weld.torque_scale * (inverse_q2 * q1).v,
      (first_frame.origin - second_frame.origin) + (rows.point - rows.other_point)};
  const Real impedance = compute_impedance(weld.params, sqrt(dot(violation, violation)));
  rows.weight = constraint_weight(weld.params, impedance, invweight);
  // The angular rows are scaled so that they can share that weight.
  const Real scale =
      sqrt(constraint_weight(weld.params, impedance, angular_invweight) / rows.weight);
  const auto angular_rows = [&](const Quaternion& rate) HWY_ATTR {
    return 0.5F * weld.torque_scale * scale * (inverse_q2 * rate * q1).v;
  };
  const Mat3 columns{angular_rows({0, {1, 0, 0}}), angular_rows({0, {0, 1, 0}}),
                     angular_rows({0, {0, 0, 1}})};
  rows.jacobian = {{{1, 0, 0},
                    {0, 1, 0},
                    {0, 0, 1},
                    {columns.x.x, columns.y.x, columns.z.x},
                    {columns.x.y, columns.y.y, columns.z.y},
                    {columns.x.z, columns.y.z, columns.z.z}}};

  const Spatial velocity = relative_motion(s, rows, &NodeState::velocity);
  const Spatial bias = bias_acceleration_at(s.nodes[rows.node], rows.point) -
                       bias_acceleration_at(s.nodes[rows.other], rows.other_point);
  // The derivatives of q1 and q2^-1 add (w w1 - w2 w) / 2, where w = w1 - w2.
  const Vec3& w = velocity.angular;
  const Vec3 w_sum = first_frame.velocity.angular + second_frame.velocity.angular;
  const Real stiffness = weld.params.stiffness * impedance;
  write_vector(bias.linear + weld.params.damping * velocity.linear + stiffness * violation.linear,
               &rows.residual[0]);
  write_vector(angular_rows({-0.5F * dot(w, w),
                             bias.angular + 0.5F * cross(w, w_sum) + weld.params.damping * w}) +
                   stiffness * scale * violation.angular,
               &rows.residual[3]);
}

// Call after collision detection.
inline void make_welds(State& s) {
  ptrdiff_t invweights = s.mechanism.layout.weld_invweight;
  for (const Weld& weld : s.mechanism.welds) {
    make_weld(s, weld, s.scalar(invweights), s.scalar(invweights + 1));
    invweights += 2;
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
