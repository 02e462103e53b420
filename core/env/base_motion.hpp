// The motion of a robot's free base, in the axes of a velocity command.
#pragma once

#include <array>
#include <cmath>

#include "tandem/abi/terms.h"

namespace tandem {

struct BaseMotion {
  // The robot must have a free joint.
  BaseMotion(const TandemRobot& robot, const double* qpos, const double* qvel)
      : position(qpos + robot.base_qpos) {
    const double w = position[3], x = position[4], y = position[5], z = position[6];
    const double* twist = qvel + robot.base_qvel;
    heading = std::atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z));
    velocity = {std::cos(heading) * twist[0] + std::sin(heading) * twist[1],
                std::cos(heading) * twist[1] - std::sin(heading) * twist[0], twist[5]};
  }

  // The point that lies forward, left and up of the base.
  std::array<double, 3> point(double forward, double left, double up) const {
    return {position[0] + std::cos(heading) * forward - std::sin(heading) * left,
            position[1] + std::sin(heading) * forward + std::cos(heading) * left, position[2] + up};
  }

  const double* position;
  double heading = 0;
  std::array<double, 3> velocity{};  // forward, left and yaw
};

inline constexpr std::array kVelocityAxes{"forward", "left", "turn"};

}  // namespace tandem
