// The solver's cost along a step, as a function of the step size alpha.
#if defined(TANDEM_SIMD_LINE_SEARCH_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_LINE_SEARCH_
#undef TANDEM_SIMD_LINE_SEARCH_
#else
#define TANDEM_SIMD_LINE_SEARCH_
#endif

#include "cones-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// Calls `visit(constraint, state)`, with the state of its degree of freedom or coordinate.
template <class Visit>
HWY_INLINE void for_each_scalar_constraint(const State& s, Visit visit) {
  for (int i = 0; i < s.joint_constraint_count; ++i) {
    visit(s.joint_constraints[i], s.dofs[s.joint_constraints[i].index]);
  }
  for (const ScalarConstraint& constraint : s.coordinate_constraints) {
    visit(constraint, s.coordinates[constraint.index]);
  }
}

HWY_NOINLINE inline LineDerivatives cost_derivatives(const State& s, const LineDerivatives& smooth,
                                                     Real alpha) {
  LineDerivatives sum{smooth.first + alpha * smooth.second, smooth.second};
  for_each_scalar_constraint(
      s, [&](const ScalarConstraint& constraint, const auto& state) HWY_ATTR {
        const auto [force, hessian] = constraint.at(state.acceleration + alpha * state.step);
        sum = {sum.first - force * state.step, sum.second + hessian * state.step * state.step};
      });
  for (int i = 0; i < s.contact_count; ++i) {
    const Contact& contact = s.contacts[i];
    const LineDerivatives derivatives = visit_cone(
        s, contact, [&](auto cone) HWY_ATTR { return cone.line_derivatives(contact, alpha); });
    sum = {sum.first + derivatives.first, sum.second + derivatives.second};
  }
  return sum;
}

// Those of `lanes` in which no constraint changes zone along the step. Conjugate gradients are
// inexact, so without a direct solver a coupled contact rules a lane out.
HWY_NOINLINE inline Mask reaches_minimum(const State& s, Mask lanes, bool is_direct) {
  for (int i = 0; i < s.contact_count && any(lanes); ++i) {
    const Contact& contact = s.contacts[i];
    lanes &= !is_direct && i >= s.world_contact_count
                 ? equal(contact.weight, 0)
                 : visit_cone(s, contact,
                              [&](auto cone) HWY_ATTR { return cone.is_quadratic(contact); });
  }
  if (!any(lanes)) return lanes;
  for_each_scalar_constraint(
      s, [&](const ScalarConstraint& constraint, const auto& state) HWY_ATTR {
        const auto before = constraint.at(state.acceleration);
        const auto after = constraint.at(state.acceleration + state.step);
        lanes &= (min(before.hessian, after.hessian) > 0) |
                 (equal(before.force, after.force) & equal(before.hessian, after.hessian));
      });
  return lanes;
}

// Returns the step size. The cost is convex in alpha, so this solves cost'(alpha) = 0 by Newton's
// method, and bisects when a guess leaves the bracket [low, high]. `derivatives` are those at
// alpha = 1.
HWY_NOINLINE inline Real line_search(const State& s, Mask active, const LineDerivatives& smooth,
                                     LineDerivatives derivatives, Real decrement,
                                     Real min_bracket) {
  constexpr float kMaxAlpha = 1e3F;
  constexpr int kMaxIterations = 20;
  constexpr float kTolerance = 0.15F;  // of |cost'(alpha) / cost'(0)|
  Real low = 0;
  Real high = kMaxAlpha;
  Real alpha = 1;
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    if (iteration > 0) derivatives = cost_derivatives(s, smooth, alpha);
    active &= abs(derivatives.first) > kTolerance * decrement;
    if (!any(active)) break;
    low = select(derivatives.first < 0, alpha, low);
    high = select(derivatives.first < 0, high, alpha);
    const Real guess = alpha - derivatives.first / derivatives.second;
    const Real next = select((guess > low) & (guess < high), guess, 0.5F * (low + high));
    alpha = select(active, next, alpha);
    active &= high - low > min_bracket;
  }
  return alpha;
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
