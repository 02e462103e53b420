// A constraint's solref and solimp, in the form that stepping uses.
#pragma once

#include <mujoco/mujoco.h>

#include <algorithm>
#include <cmath>

namespace tandem::simd {

// The reference acceleration is aref = -damping * velocity - stiffness * impedance * violation.
struct SolverParams {
  float stiffness, damping;
  float dmin, dmax;  // at zero violation, and at the width or beyond
  float inverse_width, midpoint, power;
  float min_regularizer;  // lower bound on impedance * R
};

// MuJoCo's bound of 1e-15 is too stiff to solve in float32. R scales as 1 / mass, so the bound does
// too beyond 100 kg. `mass` is that of the lightest tree that the constraint acts on.
inline float min_regularizer(double mass) {
  return static_cast<float>(1e-6 / std::max(mass / 100, 1.0));
}

// Infinite for a body that cannot move.
inline double tree_mass(const mjModel& m, int body) {
  return m.body_treeid[body] < 0 ? HUGE_VAL
                                 : m.body_subtreemass[m.tree_bodyadr[m.body_treeid[body]]];
}

inline SolverParams make_solver_params(const mjModel& m, const mjtNum* solref, const mjtNum* solimp,
                                       double mass) {
  const auto clamp_impedance = [](double value) { return std::clamp(value, mjMINIMP, mjMAXIMP); };
  double dmin = clamp_impedance(solimp[0]);
  double dmax = clamp_impedance(solimp[1]);
  double solref0 = solref[0];
  double solref1 = solref[1];
  if ((solref0 > 0) != (solref1 > 0)) {
    mjtNum fallback[mjNREF];
    mj_defaultSolRefImp(fallback, nullptr);
    solref0 = fallback[0];
    solref1 = fallback[1];
  }

  // solref is (time constant, damping ratio) if positive, and otherwise (-stiffness, -damping).
  double stiffness = -solref0 / (dmax * dmax);
  double damping = -solref1 / dmax;
  if (solref0 > 0) {
    const bool has_refsafe = (m.opt.disableflags & mjDSBL_REFSAFE) == 0;
    const double scaled_time_constant =
        dmax * (has_refsafe ? std::max(solref0, 2 * m.opt.timestep) : solref0);
    stiffness = 1 / (scaled_time_constant * scaled_time_constant * solref1 * solref1);
    damping = 2 / scaled_time_constant;
  }
  const bool has_width = solimp[2] > mjMINVAL;
  if (!has_width) dmin = dmax = (dmin + dmax) / 2;
  return {static_cast<float>(stiffness),
          static_cast<float>(damping),
          static_cast<float>(dmin),
          static_cast<float>(dmax),
          static_cast<float>(has_width ? 1 / solimp[2] : 0),
          static_cast<float>(clamp_impedance(solimp[3])),
          static_cast<float>(std::max(solimp[4], 1.0)),
          min_regularizer(mass)};
}

}  // namespace tandem::simd
