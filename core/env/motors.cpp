#include "env/motors.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "host/error.hpp"

namespace tandem {
namespace {

// Unitree's: the peak up to the corner speed, then a line to zero at the no-load speed.
TandemTorqueCurve trapezoid(double peak, double corner_speed, double no_load_speed) {
  const double slope = peak / (no_load_speed - corner_speed);
  return {slope * no_load_speed, slope, 0, peak};
}

// stall (+-1 - qdot / no_load_speed), within the continuous limit.
TandemMotor dc_motor(double limit, double stall, double no_load_speed) {
  const double slope = stall / no_load_speed;
  return {{stall, slope, -limit, limit}, {stall, -slope, -limit, limit}};
}

void read_curves(const Section& section, const sdk::Texts& joints,
                 std::vector<TandemMotor>& motors) {
  const auto read = [&](const char* key, const sdk::Numbers& fallback, sdk::Bounds bounds) {
    return section.numbers_for(key, joints, fallback, bounds);
  };
  const sdk::Numbers zeros(joints.size());
  sdk::Numbers limits;  // 0: none
  for (const TandemMotor& motor : motors) {
    limits.push_back(std::isinf(motor.driving.most) ? 0 : motor.driving.most);
  }
  const bool is_dc = section.text("curve", "unitree", sdk::Texts{"unitree", "dc"}) == "dc";
  const sdk::Numbers torque = read("torque", limits, sdk::kNotNegative);
  const sdk::Numbers second =
      read(is_dc ? "stall_torque" : "braking_torque", torque, sdk::kNotNegative);
  const sdk::Numbers corner = is_dc ? zeros : read("corner_speed", zeros, sdk::kNotNegative);
  const sdk::Numbers no_load = read("no_load_speed", zeros, sdk::kNotNegative);
  section.finish();
  sdk::Texts unlimited;
  for (size_t i = 0; i < joints.size(); ++i) {
    if (no_load[i] <= corner[i]) {
      section.reject("no_load_speed",
                     fmt::format("give \"{}\" one above {}", joints[i], corner[i]));
    }
    if (torque[i] == 0) {
      unlimited.push_back(joints[i]);
      continue;
    }
    motors[i] = is_dc ? dc_motor(torque[i], second[i], no_load[i])
                      : TandemMotor{trapezoid(torque[i], corner[i], no_load[i]),
                                    trapezoid(second[i], corner[i], no_load[i])};
  }
  if (unlimited.empty()) return;
  section.warn("torque",
               fmt::format("is missing or 0 for {}, so the curve has no effect there; give one",
                           fmt::join(unlimited, ", ")));
}

}  // namespace

double peak_torque(const TandemModelInfo& model, int actuator) {
  if (model.servo_torque_range == nullptr) return HUGE_VAL;
  const double* range = model.servo_torque_range + ptrdiff_t{2} * actuator;
  return std::max(-range[0], range[1]);
}

void read_motors(const Model& model, const Entity& robot, const Section& section,
                 BatchLayout& layout) {
  for (const TandemServo& servo : layout.servos) {
    const double peak = peak_torque(model.info(), servo.actuator);
    layout.motors.push_back({{peak, 0, 0, peak}, {peak, 0, 0, peak}});
  }
  if (!section.has("motor")) return;
  use_motors(model, section, "motor", layout);
  read_curves(section.section("motor"), robot.joint_names, layout.motors);
}

void use_motors(const Model& model, const Section& section, const char* key, BatchLayout& layout) {
  layout.has_motors = true;
  if (model.can(TANDEM_PHYSICS_MOTORS)) return;
  section.reject(key,
                 fmt::format("the physics plugin \"{}\" cannot simulate motors; remove this, or "
                             "choose another --sim",
                             model.provider().offer->name));
}

}  // namespace tandem
