// Contact forces and their derivatives, for pyramidal and elliptic friction cones.
//
// Each contact has a convex cost s(r) of its residual r = J a - aref. Its force is -grad s.
#if defined(TANDEM_SIMD_CONES_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_CONES_
#undef TANDEM_SIMD_CONES_
#else
#define TANDEM_SIMD_CONES_
#endif

#include <tuple>

#include "constraints-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// The first and second derivatives of the cost with respect to the step size alpha.
struct LineDerivatives {
  Real first, second;
};

// -grad s and the Hessian of s, in the coordinates of the contact's Jacobian rows.
template <int kSize>
struct ConeResponse {
  Real force[kSize];
  Real hessian[kSize][kSize];
};

// s = weight / 2 * sum of min(e, 0)^2 over the edges e = r[0] + r[i] and r[0] - r[i], for i > 0.
// A frictionless contact has the single edge r[0].
template <int kRows>
struct PyramidalCone {
  static constexpr int kSize = kRows;

  static HWY_INLINE ConeResponse<kSize> evaluate(const Contact& contact) {
    const Real weight = contact.weight;
    const Real normal = contact.residual[0];
    ConeResponse<kSize> response{};
    if constexpr (kSize == 1) {
      return {{-weight * min(normal, 0)}, {{zero_unless(normal < 0, weight)}}};
    }
    TANDEM_UNROLL
    for (int i = 1; i < kSize; ++i) {
      const Real plus = normal + contact.residual[i];
      const Real minus = normal - contact.residual[i];
      const Real plus_weight = zero_unless(plus < 0, weight);
      const Real minus_weight = zero_unless(minus < 0, weight);
      response.force[0] -= plus_weight * plus + minus_weight * minus;
      response.force[i] = minus_weight * minus - plus_weight * plus;
      response.hessian[i][i] = plus_weight + minus_weight;
      response.hessian[0][i] = response.hessian[i][0] = plus_weight - minus_weight;
      response.hessian[0][0] += plus_weight + minus_weight;
    }
    return response;
  }

  static HWY_INLINE LineDerivatives line_derivatives(const Contact& contact, Real alpha) {
    LineDerivatives sum{0, 0};
    const auto add_edge = [&](Real residual, Real residual_step) HWY_ATTR {
      const Real active_step = zero_unless(residual < 0, residual_step);
      sum = {sum.first + active_step * residual, sum.second + active_step * residual_step};
    };
    const Real normal = contact.residual[0] + alpha * contact.residual_step[0];
    if constexpr (kSize == 1) add_edge(normal, contact.residual_step[0]);
    TANDEM_UNROLL
    for (int i = 1; i < kSize; ++i) {
      const Real tangent = contact.residual[i] + alpha * contact.residual_step[i];
      add_edge(normal + tangent, contact.residual_step[0] + contact.residual_step[i]);
      add_edge(normal - tangent, contact.residual_step[0] - contact.residual_step[i]);
    }
    return {contact.weight * sum.first, contact.weight * sum.second};
  }

  // Whether the cost is one quadratic along the whole step.
  static HWY_INLINE Mask is_quadratic(const Contact& contact) {
    const auto keeps_sign = [](Real edge, Real step) HWY_ATTR { return edge * (edge + step) >= 0; };
    const auto& [r, step] = std::tie(contact.residual, contact.residual_step);
    Mask result = kSize == 1 ? keeps_sign(r[0], step[0]) : all_lanes();
    TANDEM_UNROLL
    for (int i = 1; i < kSize; ++i) {
      result &=
          keeps_sign(r[0] + r[i], step[0] + step[i]) & keeps_sign(r[0] - r[i], step[0] - step[i]);
    }
    return result;
  }
};

// With N = r[0] and T = |r[1:]|, the cost has three zones:
//   separating, N >= mu T:      s = 0
//   sticking, mu N + T <= 0:    s = weight / 2 * (N^2 + T^2)
//   sliding, otherwise:         s = weight / 2 * (N - mu T)^2 / (1 + mu^2)
template <int kRows>
struct EllipticCone {
  static constexpr int kSize = kRows;

  // With u = r[1:] / T, the Hessian is
  //   [normal   mixed u^T                 ]
  //   [mixed u  isotropic I + radial u u^T]
  struct ZoneTerms {
    Real normal, mixed, radial, isotropic;
    Real normal_force, inverse_tangent_norm;
  };

  static HWY_INLINE ZoneTerms evaluate_zone(const Contact& contact, Real normal,
                                            Real tangent_squared) {
    const Real mu = contact.mu;
    const Real tangent_norm = sqrt(tangent_squared);
    const Real inverse_tangent_norm = 1 / max(tangent_norm, kTiny);
    const Mask is_active = normal < mu * tangent_norm;
    const Mask is_sticking = mu * normal + tangent_norm <= 0;
    const Real sticking = zero_unless(is_active & is_sticking, contact.weight);
    const Real sliding = zero_unless(is_active & !is_sticking, contact.weight / (1 + mu * mu));
    const Real mixed = -mu * sliding;
    const Real radial = -mixed * normal * inverse_tangent_norm;
    return {sticking + sliding,
            mixed,
            radial,
            sticking - mu * mixed - radial,
            -(sticking + sliding) * normal - mixed * tangent_norm,
            inverse_tangent_norm};
  }

  static HWY_INLINE ConeResponse<kSize> evaluate(const Contact& contact) {
    const auto& residual = contact.residual;
    Real tangent_squared = 0;
    TANDEM_UNROLL
    for (int i = 1; i < kSize; ++i) tangent_squared += residual[i] * residual[i];
    const ZoneTerms zone = evaluate_zone(contact, residual[0], tangent_squared);
    ConeResponse<kSize> response;
    response.force[0] = zone.normal_force;
    response.hessian[0][0] = zone.normal;
    TANDEM_UNROLL
    for (int i = 1; i < kSize; ++i) {
      const Real unit = zone.inverse_tangent_norm * residual[i];
      response.force[i] = -zone.isotropic * residual[i];
      response.hessian[0][i] = response.hessian[i][0] = zone.mixed * unit;
      response.hessian[i][i] = zone.radial * unit * unit + zone.isotropic;
      TANDEM_UNROLL
      for (int j = 1; j < i; ++j) {
        response.hessian[i][j] = response.hessian[j][i] =
            zone.radial * unit * (zone.inverse_tangent_norm * residual[j]);
      }
    }
    return response;
  }

  static HWY_INLINE LineDerivatives line_derivatives(const Contact& contact, Real alpha) {
    Real tangent_squared = 0;
    Real tangent_dot_step = 0;
    Real step_squared = 0;
    TANDEM_UNROLL
    for (int i = 1; i < kSize; ++i) {
      const Real tangent = contact.residual[i] + alpha * contact.residual_step[i];
      tangent_squared += tangent * tangent;
      tangent_dot_step += tangent * contact.residual_step[i];
      step_squared += contact.residual_step[i] * contact.residual_step[i];
    }
    const Real normal_step = contact.residual_step[0];
    const ZoneTerms zone =
        evaluate_zone(contact, contact.residual[0] + alpha * normal_step, tangent_squared);
    const Real radial_step = tangent_dot_step * zone.inverse_tangent_norm;
    return {zone.isotropic * tangent_dot_step - zone.normal_force * normal_step,
            (zone.normal * normal_step + 2 * zone.mixed * radial_step) * normal_step +
                zone.radial * radial_step * radial_step + zone.isotropic * step_squared};
  }

  // The zones of separating and of sticking are convex, so the step's ends decide.
  static HWY_INLINE Mask is_quadratic(const Contact& contact) {
    Mask separates = all_lanes();
    Mask sticks = all_lanes();
    for (const float alpha : {0.0F, 1.0F}) {
      Real tangent_squared = 0;
      TANDEM_UNROLL
      for (int i = 1; i < kSize; ++i) {
        const Real tangent = contact.residual[i] + alpha * contact.residual_step[i];
        tangent_squared += tangent * tangent;
      }
      const Real normal = contact.residual[0] + alpha * contact.residual_step[0];
      separates &= normal >= contact.mu * sqrt(tangent_squared);
      sticks &= contact.mu * normal + sqrt(tangent_squared) <= 0;
    }
    return separates | sticks;
  }
};

// s = weight / 2 * |r|^2: a weld's force is unbounded.
struct WeldCone {
  static constexpr int kSize = 6;

  static HWY_INLINE ConeResponse<kSize> evaluate(const Contact& contact) {
    ConeResponse<kSize> response{};
    TANDEM_UNROLL
    for (int i = 0; i < kSize; ++i) {
      response.force[i] = -contact.weight * contact.residual[i];
      response.hessian[i][i] = contact.weight;
    }
    return response;
  }

  static HWY_INLINE LineDerivatives line_derivatives(const Contact& contact, Real alpha) {
    LineDerivatives sum{0, 0};
    for (int i = 0; i < kSize; ++i) {
      const Real step = contact.residual_step[i];
      sum = {sum.first + step * (contact.residual[i] + alpha * step), sum.second + step * step};
    }
    return {contact.weight * sum.first, contact.weight * sum.second};
  }

  static HWY_INLINE Mask is_quadratic(const Contact& /*contact*/) { return all_lanes(); }
};

// Calls `visit` with the contact's type of cone.
template <class Visitor>
HWY_INLINE auto visit_cone(const State& s, const Contact& contact, Visitor visit) {
  const bool is_elliptic = s.mechanism.has_elliptic_cones;
  switch (contact.condim) {
    case Contact::kWeld:
      return visit(WeldCone{});
    case 1:
      return visit(PyramidalCone<1>{});
    case 3:
      return is_elliptic ? visit(EllipticCone<3>{}) : visit(PyramidalCone<3>{});
    case 4:
      return is_elliptic ? visit(EllipticCone<4>{}) : visit(PyramidalCone<4>{});
    default:
      return is_elliptic ? visit(EllipticCone<6>{}) : visit(PyramidalCone<6>{});
  }
}

// J^T values: a wrench at the contact point.
template <int kSize>
HWY_INLINE Spatial jacobian_transpose_times(const Contact& contact, const Real (&values)[kSize]) {
  Spatial sum{};
  TANDEM_UNROLL
  for (int i = 0; i < kSize; ++i) sum = add_along_axis(sum, i >= 3, contact.jacobian[i], values[i]);
  return sum;
}

// J^T hessian J and J^T force, in world axes at the contact point.
template <int kSize>
HWY_INLINE ArticulatedBody to_world(const Contact& contact, const ConeResponse<kSize>& response) {
  SpatialInertia sum{};
  TANDEM_UNROLL
  for (int i = 0; i < kSize; ++i) {
    const Vec3& row = contact.jacobian[i];
    const auto [torque, force] = jacobian_transpose_times(contact, response.hessian[i]);
    if (i < 3) {
      sum.linear = sum.linear + outer(row, force);
    } else {
      sum.angular = sum.angular + outer(row, torque);
      sum.mixed = {sum.mixed.x + row.x * force, sum.mixed.y + row.y * force,
                   sum.mixed.z + row.z * force};
    }
  }
  return {sum, jacobian_transpose_times(contact, response.force)};
}

// The contact's Hessian and its wrench on its node, at the contact point.
HWY_NOINLINE inline void evaluate_contact(const State& s, const Contact& contact,
                                          ArticulatedBody& result) {
  visit_cone(s, contact,
             [&](auto cone) HWY_ATTR { result = to_world(contact, cone.evaluate(contact)); });
}

// Adds the contact's Hessian and wrench to those of its node, about the node's origin.
HWY_INLINE void add_contact_terms(const State& s, const Contact& contact, ArticulatedBody& node) {
  visit_cone(s, contact, [&](auto cone) HWY_ATTR {
    const auto [inertia, wrench] = to_world(contact, cone.evaluate(contact));
    if constexpr (cone.kSize > 3) {
      node.inertia = node.inertia + inertia_at_origin(contact.point, inertia);
    } else {
      node.inertia = node.inertia + inertia_at_origin(contact.point, inertia.linear);
    }
    node.wrench = node.wrench + wrench_at_origin(contact.point, wrench);
  });
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
