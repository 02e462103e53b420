// Drag in a fluid, by MuJoCo's inertia model. constants.cpp has the law.
#if defined(TANDEM_SIMD_FLUID_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_FLUID_
#undef TANDEM_SIMD_FLUID_
#else
#define TANDEM_SIMD_FLUID_
#endif

#include "state-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// Along a body's inertial axes, the wrench is -(viscous + quadratic) * velocity.
struct Drag {
  Drag(const State& s, ptrdiff_t index) {
    const FluidBody& body = s.mechanism.fluid_bodies[index];
    const NodeState& node = s.nodes[body.node];
    const ptrdiff_t constants = s.mechanism.layout.fluid + Layout::kFluidSize * index;
    centre = node.rotation * s.vector(constants);
    axes = node.rotation * broadcast(body.axes);
    const Spatial motion = motion_at_point(centre, node.velocity);
    velocity = {mul_transposed(axes, motion.angular),
                mul_transposed(axes, motion.linear - broadcast(s.mechanism.wind))};
    viscous = {s.scalar(constants + 4) * Vec3{1, 1, 1}, s.scalar(constants + 3) * Vec3{1, 1, 1}};
    quadratic = {scaled(s.vector(constants + 8), abs(velocity.angular)),
                 scaled(s.vector(constants + 5), abs(velocity.linear))};
  }

  // About the node's origin.
  Spatial wrench() const {
    const Spatial coefficients = viscous + quadratic;
    return wrench_at_origin(centre, {-(axes * scaled(coefficients.angular, velocity.angular)),
                                     -(axes * scaled(coefficients.linear, velocity.linear))});
  }

  // -scale * d wrench / d velocity
  SpatialInertia damping(Real scale) const {
    const auto [angular, linear] = scale * (viscous + 2 * quadratic);
    return inertia_at_origin(
        centre, SpatialInertia{rotate(axes, {angular.x, angular.y, angular.z, 0, 0, 0}),
                               {},
                               rotate(axes, {linear.x, linear.y, linear.z, 0, 0, 0})});
  }

  Vec3 centre;
  Mat3 axes;
  Spatial velocity, viscous, quadratic;
};

inline void add_fluid_forces(State& s) {
  for (ptrdiff_t i = 0; i < std::ssize(s.mechanism.fluid_bodies); ++i) {
    Spatial& force = s.nodes[s.mechanism.fluid_bodies[i].node].residual_force;
    force = force + Drag(s, i).wrench();
  }
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
