// The servos' delays and torque-speed curves, as the controls and force ranges of each substep.
#pragma once

#include <mujoco/mujoco.h>

#include <algorithm>
#include <vector>

#include "tandem/sdk/motor.hpp"

namespace tandem::mujoco {

class Motors {
 public:
  Motors(const mjModel& m, const TandemBatchArgs& args) {
    for (int i = 0; args.motors != nullptr && i < args.servo_count; ++i) {
      const ptrdiff_t actuator = args.servos[i].actuator;
      const mjtNum* range = m.actuator_forcerange + 2 * actuator;
      const bool is_limited = m.actuator_forcelimited[actuator];
      servos_.push_back({actuator, args.motors[i], is_limited ? range[0] : -mjMAXVAL,
                         is_limited ? range[1] : mjMAXVAL});
    }
  }

  // `ctrl` and `motors` are the environment's rows.
  void prepare_substep(mjModel& m, mjData& d, const double* ctrl, const double* motors,
                       int substep) const {
    for (const auto& [actuator, motor, low, high] : servos_) {
      const double* own = motors + TANDEM_MOTOR_WIDTH * actuator;
      d.ctrl[actuator] =
          substep < own[TANDEM_MOTOR_DELAY] ? own[TANDEM_MOTOR_PREVIOUS_CTRL] : ctrl[actuator];
      const std::array<double, 2> range =
          sdk::torque_range(motor, d.qvel[m.jnt_dofadr[m.actuator_trnid[2 * actuator]]]);
      m.actuator_forcelimited[actuator] = true;
      for (const int end : {0, 1}) {
        m.actuator_forcerange[2 * actuator + end] =
            std::clamp(own[TANDEM_MOTOR_STRENGTH] * range[end], low, high);
      }
    }
  }

 private:
  struct Servo {
    ptrdiff_t actuator;
    TandemMotor motor;
    double low, high;  // the model's own limits
  };

  std::vector<Servo> servos_;
};

}  // namespace tandem::mujoco
