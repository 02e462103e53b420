// A contact's force, and how it changes, for each kind of friction cone.
//
// The force is minus the gradient of a convex cost of the contact's residual.
#if defined(TANDEM_SIMD_CONES_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_CONES_
#undef TANDEM_SIMD_CONES_
#else
#define TANDEM_SIMD_CONES_
#endif

#include "constraints-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

// The loops over a cone's rows must vanish for its numbers to stay in registers.
#define TANDEM_UNROLL _Pragma("GCC unroll 6")

// The first two derivatives of the cost along the solver's step.
struct Slope {
  Real first, second;
};

// Along the contact's rows.
template <int kSize>
struct Response {
  Real force[kSize];
  Real stiffness[kSize][kSize];
};

// The edges are the normal plus and minus each other row, and each can only push. With no other
// row, the normal is the one edge.
template <int kRows>
struct Pyramid {
  static constexpr int kSize = kRows;

  static HWY_INLINE Response<kSize> respond(const Contact& contact) {
    const Real weight = contact.weight;
    const Real normal = contact.residual[0];
    Response<kSize> response{};
    if constexpr (kSize == 1) return {{-weight * min(normal, 0)}, {{only(normal < 0, weight)}}};
    TANDEM_UNROLL
    for (int i = 1; i < kSize; ++i) {
      const Real plus = normal + contact.residual[i];
      const Real minus = normal - contact.residual[i];
      const Real plus_weight = only(plus < 0, weight);
      const Real minus_weight = only(minus < 0, weight);
      response.force[0] -= plus_weight * plus + minus_weight * minus;
      response.force[i] = minus_weight * minus - plus_weight * plus;
      response.stiffness[i][i] = plus_weight + minus_weight;
      response.stiffness[0][i] = response.stiffness[i][0] = plus_weight - minus_weight;
      response.stiffness[0][0] += plus_weight + minus_weight;
    }
    return response;
  }

  static HWY_INLINE Slope slope(const Contact& contact, Real length) {
    Slope sum{0, 0};
    const auto add_edge = [&](Real residual, Real rate) HWY_ATTR {
      const Real pushing_rate = only(residual < 0, rate);
      sum = {sum.first + pushing_rate * residual, sum.second + pushing_rate * rate};
    };
    const Real normal = contact.residual[0] + length * contact.rate[0];
    if constexpr (kSize == 1) add_edge(normal, contact.rate[0]);
    TANDEM_UNROLL
    for (int i = 1; i < kSize; ++i) {
      const Real side = contact.residual[i] + length * contact.rate[i];
      add_edge(normal + side, contact.rate[0] + contact.rate[i]);
      add_edge(normal - side, contact.rate[0] - contact.rate[i]);
    }
    return {contact.weight * sum.first, contact.weight * sum.second};
  }
};

template <int kRows>
struct Ellipse {
  static constexpr int kSize = kRows;

  // With u the unit vector of the other rows' residual, the stiffness is
  // [normal, mixed u^T; mixed u, across I + along u u^T].
  struct Zone {
    Real normal, mixed, along, across;
    Real push, inverse_slip;
  };

  static HWY_INLINE Zone find_zone(const Contact& contact, Real normal, Real slip_squared) {
    const Real mu = contact.cone_slope;
    const Real slip = sqrt(slip_squared);
    const Real inverse_slip = 1 / max(slip, kTiny);
    const Mask pushes = normal < mu * slip;
    const Mask sticks = mu * normal + slip <= 0;
    const Real sticking = only(pushes & sticks, contact.weight);
    const Real sliding = only(pushes & !sticks, contact.weight / (1 + mu * mu));
    const Real mixed = -mu * sliding;
    const Real along = -mixed * normal * inverse_slip;
    return {sticking + sliding,
            mixed,
            along,
            sticking - mu * mixed - along,
            -(sticking + sliding) * normal - mixed * slip,
            inverse_slip};
  }

  static HWY_INLINE Response<kSize> respond(const Contact& contact) {
    const auto& residual = contact.residual;
    Real slip_squared = 0;
    TANDEM_UNROLL
    for (int i = 1; i < kSize; ++i) slip_squared += residual[i] * residual[i];
    const Zone zone = find_zone(contact, residual[0], slip_squared);
    Response<kSize> response;
    response.force[0] = zone.push;
    response.stiffness[0][0] = zone.normal;
    TANDEM_UNROLL
    for (int i = 1; i < kSize; ++i) {
      const Real unit = zone.inverse_slip * residual[i];
      response.force[i] = -zone.across * residual[i];
      response.stiffness[0][i] = response.stiffness[i][0] = zone.mixed * unit;
      response.stiffness[i][i] = zone.along * unit * unit + zone.across;
      TANDEM_UNROLL
      for (int j = 1; j < i; ++j) {
        response.stiffness[i][j] = response.stiffness[j][i] =
            zone.along * unit * (zone.inverse_slip * residual[j]);
      }
    }
    return response;
  }

  static HWY_INLINE Slope slope(const Contact& contact, Real length) {
    Real slip_squared = 0;
    Real slip_by_rate = 0;
    Real rate_squared = 0;
    TANDEM_UNROLL
    for (int i = 1; i < kSize; ++i) {
      const Real slip = contact.residual[i] + length * contact.rate[i];
      slip_squared += slip * slip;
      slip_by_rate += slip * contact.rate[i];
      rate_squared += contact.rate[i] * contact.rate[i];
    }
    const Real rate = contact.rate[0];
    const Zone zone = find_zone(contact, contact.residual[0] + length * rate, slip_squared);
    const Real growth = slip_by_rate * zone.inverse_slip;
    return {zone.across * slip_by_rate - zone.push * rate,
            (zone.normal * rate + 2 * zone.mixed * growth) * rate + zone.along * growth * growth +
                zone.across * rate_squared};
  }
};

// Calls `use` with the contact's kind of cone.
template <class Use>
HWY_INLINE auto with_cone(const State& s, const Contact& contact, Use use) {
  const bool is_elliptic = s.mechanism.has_elliptic_cones;
  switch (contact.dimension) {
    case 1:
      return use(Pyramid<1>{});
    case 3:
      return is_elliptic ? use(Ellipse<3>{}) : use(Pyramid<3>{});
    case 4:
      return is_elliptic ? use(Ellipse<4>{}) : use(Pyramid<4>{});
    default:
      return is_elliptic ? use(Ellipse<6>{}) : use(Pyramid<6>{});
  }
}

// The wrench, at the contact's point, of these amounts along its rows.
template <int kSize>
HWY_INLINE Spatial combine_rows(const Contact& contact, const Real (&amounts)[kSize]) {
  Spatial sum{};
  TANDEM_UNROLL
  for (int i = 0; i < kSize; ++i) sum = add_along(sum, i >= 3, contact.rows[i], amounts[i]);
  return sum;
}

// In the world's axes, at the contact's point.
template <int kSize>
HWY_INLINE Articulated to_world(const Contact& contact, const Response<kSize>& response) {
  Inertia sum{};
  TANDEM_UNROLL
  for (int i = 0; i < kSize; ++i) {
    const Vec3& row = contact.rows[i];
    const auto [torque, force] = combine_rows(contact, response.stiffness[i]);
    if (i < 3) {
      sum.linear = sum.linear + outer(row, force);
    } else {
      sum.angular = sum.angular + outer(row, torque);
      sum.mixed = {sum.mixed.x + row.x * force, sum.mixed.y + row.y * force,
                   sum.mixed.z + row.z * force};
    }
  }
  return {sum, combine_rows(contact, response.force)};
}

// What the contact does to its node, at its point.
HWY_NOINLINE inline void respond(const State& s, const Contact& contact, Articulated& result) {
  with_cone(s, contact,
            [&](auto cone) HWY_ATTR { result = to_world(contact, cone.respond(contact)); });
}

// The same, added to the node's own inertia and wrench.
HWY_INLINE void add_response(const State& s, const Contact& contact, Articulated& node) {
  with_cone(s, contact, [&](auto cone) HWY_ATTR {
    const auto [inertia, wrench] = to_world(contact, cone.respond(contact));
    if constexpr (cone.kSize > 3) {
      node.inertia = node.inertia + inertia_from(contact.point, inertia);
    } else {
      node.inertia = node.inertia + inertia_from(contact.point, inertia.linear);
    }
    node.wrench = node.wrench + wrench_from(contact.point, wrench);
  });
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
