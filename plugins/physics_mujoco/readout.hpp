// Reading frames and contacts out of an mjData, in the ABI's conventions.
#pragma once

#include <mujoco/mujoco.h>

#include <span>
#include <vector>

#include "tandem/abi/physics.h"

namespace tandem::mujoco {

// The contacts of the last forward pass.
void read_contacts(const mjModel& m, const mjData& d, std::span<const TandemContactPair> pairs,
                   double* row);

// mj_step leaves poses one substep behind qpos, so this recomputes them first.
void read_frames(const mjModel& m, mjData& d, std::span<const TandemFrame> frames, double* row);

struct Sensor {
  int index;
  double factor;  // back to the model's units, for an actuator that a servo took the gear from
};
std::vector<Sensor> bind_sensors(const mjModel& original, const mjModel& with_servos,
                                 std::span<const int32_t> indices);

// Runs the forward dynamics again, so that the sensors describe the state after the last substep.
void read_sensors(mjModel& m, mjData& d, std::span<const Sensor> sensors, double* row);

}  // namespace tandem::mujoco
