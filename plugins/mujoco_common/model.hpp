// A compiled MJCF file, and its description for the host.
#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model_geometry.hpp"
#include "model_sensors.hpp"
#include "spec.hpp"
#include "tandem/abi/physics.h"

namespace tandem::mujoco {

// In the joint's units, whatever the gear. Infinite where there is no limit.
struct ServoLimits {
  std::array<mjtNum, 2> target, torque;
};
ServoLimits servo_limits(const mjModel& m, ptrdiff_t actuator);

// Afterwards the control is a joint position and the force a joint torque, whatever the gear was.
void make_servo(mjModel& m, const TandemServo& servo, bool takes_torque);

inline double* row(TandemRows rows, ptrdiff_t env) { return rows.data + env * rows.width; }

class Model {
 public:
  explicit Model(const TandemModelArgs& args);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  const mjModel& compiled() const { return *model_; }
  const TandemModelInfo& info() const { return info_; }
  double nominal(TandemParameter parameter) const;

  // A copy with the batch's timestep and servos, in which its parameters can vary.
  ModelPointer specialise(const TandemBatchArgs& args) const;

 private:
  ModelPointer compile(std::span<const TandemParameter> varying) const;
  void describe();
  TandemNames names(mjtObj type, mjtSize count);

  std::string path_;
  ModelPointer model_;
  std::optional<ModelGeometry> geometry_;
  std::optional<ModelSensors> sensors_;
  TandemModelInfo info_{};
  std::list<std::vector<const char*>> names_;
  std::vector<double> joint_range_, target_range_, torque_range_, zeros_;
  std::vector<int32_t> actuator_joint_, pair_geoms_;
};

}  // namespace tandem::mujoco
