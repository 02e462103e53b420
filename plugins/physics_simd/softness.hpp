// A constraint's solref and solimp, in the form that stepping uses.
#pragma once

#include <mujoco/mujoco.h>

#include <algorithm>

namespace tandem::simd {

// The reference acceleration is -damping * velocity - stiffness * impedance * violation.
struct Softness {
  float stiffness, damping;
  float near_impedance, far_impedance;  // at no violation, and at the full width or more
  float inverse_width, midpoint, power;
};

inline Softness make_softness(const mjModel& m, const mjtNum* solref, const mjtNum* solimp) {
  const auto impedance = [](double value) { return std::clamp(value, mjMINIMP, mjMAXIMP); };
  double near = impedance(solimp[0]);
  double far = impedance(solimp[1]);
  double first = solref[0];
  double second = solref[1];
  if ((first > 0) != (second > 0)) {
    mjtNum fallback[mjNREF];
    mj_defaultSolRefImp(fallback, nullptr);
    first = fallback[0];
    second = fallback[1];
  }

  double stiffness = -first / (far * far);
  double damping = -second / far;
  if (first > 0) {
    const bool is_safe = (m.opt.disableflags & mjDSBL_REFSAFE) == 0;
    const double time = far * (is_safe ? std::max(first, 2 * m.opt.timestep) : first);
    stiffness = 1 / (time * time * second * second);
    damping = 2 / time;
  }
  const bool has_width = solimp[2] > mjMINVAL;
  if (!has_width) near = far = (near + far) / 2;
  return {static_cast<float>(stiffness),
          static_cast<float>(damping),
          static_cast<float>(near),
          static_cast<float>(far),
          static_cast<float>(has_width ? 1 / solimp[2] : 0),
          static_cast<float>(impedance(solimp[3])),
          static_cast<float>(std::max(solimp[4], 1.0))};
}

}  // namespace tandem::simd
