// The limits of a servo's torque, for engines that take TandemMotor.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "tandem/abi/physics.h"

namespace tandem::sdk {

inline double torque_limit(const TandemTorqueCurve& curve, double velocity) {
  return std::clamp(curve.stall - curve.slope * std::abs(velocity), curve.least, curve.most);
}

// The lowest and highest torque, at a strength of 1.
inline std::array<double, 2> torque_range(const TandemMotor& motor, double velocity) {
  const double driving = torque_limit(motor.driving, velocity);
  const double braking = torque_limit(motor.braking, velocity);
  return velocity > 0 ? std::array{-braking, driving} : std::array{-driving, braking};
}

}  // namespace tandem::sdk
