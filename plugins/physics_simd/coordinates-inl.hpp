// The length, Jacobian and velocity of each tendon, transmission and other coordinate.
#if defined(TANDEM_SIMD_COORDINATES_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_COORDINATES_
#undef TANDEM_SIMD_COORDINATES_
#else
#define TANDEM_SIMD_COORDINATES_
#endif

#include "state-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

HWY_INLINE Real joint_position(const State& s, int dof) {
  return s.qpos[s.mechanism.nodes[s.mechanism.dofs[dof].node].qpos];
}

// A segment adds its direction times the difference of its ends' Jacobians.
inline void evaluate_path(State& s, const Coordinate& model, CoordinateState& state) {
  for (const int dof : model.dofs) s.joint_scratch[dof] = 0;
  for (const TendonSegment& segment : model.segments) {
    const int from = segment.start.frame;
    const int to = segment.end.frame;
    const Vec3 start = s.nodes[from].rotation * broadcast(segment.start.position);
    const Vec3 end = s.nodes[to].rotation * broadcast(segment.end.position);
    const Vec3 span = (s.nodes[to].origin - s.nodes[from].origin) + (end - start);
    const Vec3 direction = segment.scale * normalised_or(span, {1, 0, 0});
    state.length += dot(direction, span);
    s.mechanism.for_each_dof_between(to, from, [&](int dof, bool moves_end) HWY_ATTR {
      s.joint_scratch[dof] += moves_end ? dot(direction, dof_motion(s, dof, to, end).linear)
                                        : -dot(direction, dof_motion(s, dof, from, start).linear);
    });
  }
  for (size_t i = 0; i < model.dofs.size(); ++i) state.jacobian[i] = s.joint_scratch[model.dofs[i]];
}

inline void evaluate_polynomial(const State& s, const Coordinate& model, CoordinateState& state) {
  const CoordinateState& first = s.coordinates[model.first];
  auto entry = std::copy(first.jacobian.begin(), first.jacobian.end(), state.jacobian.begin());
  Real value = model.coefficients[0];
  if (model.second >= 0) {
    const CoordinateState& second = s.coordinates[model.second];
    const Real x = second.length - model.offsets[1];
    Real slope = value = 0;
    for (size_t k = model.coefficients.size(); k-- > 0;) {
      slope = slope * x + value;
      value = value * x + model.coefficients[k];
    }
    for (const Real derivative : second.jacobian) *entry++ = -slope * derivative;
  }
  state.length = first.length - model.offsets[0] - value;
}

// Of a ball or free joint. That of a free joint has no length.
inline void evaluate_joint(const State& s, const Coordinate& model, CoordinateState& state) {
  const Node& node = s.mechanism.nodes[s.mechanism.dofs[model.dofs[0]].node];
  const Quaternion rotation = s.joint_quaternion(node);
  const Vec3 angles = to_rotation_vector(rotation);
  Vec3 axis = broadcast(model.gear.angular);
  if (model.kind == Coordinate::Kind::kBallAngle) {
    axis = normalised_or(angles, {1, 0, 0});
  } else if (model.kind == Coordinate::Kind::kJointInParent) {
    axis = mul_transposed(to_matrix(rotation), axis);
  }
  if (node.joint == mjJNT_FREE) {
    write_vector(broadcast(model.gear.linear), state.jacobian.data());
  } else {
    state.length = dot(axis, angles);
  }
  write_vector(axis, &state.jacobian[model.dofs.size() - 3]);
}

inline void evaluate_site(const State& s, const Coordinate& model, CoordinateState& state) {
  const Mat3& rotation = s.nodes[model.site.frame].rotation;
  const Vec3 point = rotation * broadcast(model.site.position);
  const Spatial wrench{rotation * broadcast(model.gear.angular),
                       rotation * broadcast(model.gear.linear)};
  for (size_t i = 0; i < model.dofs.size(); ++i) {
    state.jacobian[i] = dot(wrench, dof_motion(s, model.dofs[i], model.site.frame, point));
  }
}

inline void evaluate_coordinates(State& s) {
  for (int i = 0; i < std::ssize(s.coordinates); ++i) {
    const Coordinate& model = s.mechanism.coordinates[i];
    CoordinateState& state = s.coordinates[i];
    state.length = state.acceleration = state.damping = 0;
    switch (model.kind) {
      case Coordinate::Kind::kLinear:
        for (size_t k = 0; k < model.dofs.size(); ++k) {
          state.jacobian[k] = model.coefficients[k];
          state.length += model.coefficients[k] * joint_position(s, model.dofs[k]);
        }
        break;
      case Coordinate::Kind::kPath:
        evaluate_path(s, model, state);
        break;
      case Coordinate::Kind::kPolynomial:
        evaluate_polynomial(s, model, state);
        break;
      case Coordinate::Kind::kSite:
        evaluate_site(s, model, state);
        break;
      default:
        evaluate_joint(s, model, state);
    }
    state.velocity = s.along_coordinate(i, &DofState::velocity);
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
