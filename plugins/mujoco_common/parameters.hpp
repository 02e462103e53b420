// Where an mjModel keeps the numbers that the ABI lets vary.
#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <span>

#include "tandem/abi/physics.h"

namespace tandem::mujoco {

// Only kp has a second place; otherwise that is null.
std::array<mjtNum*, 2> parameter_slots(mjModel& m, TandemParameter parameter);
bool affects_inertia(TandemParameter parameter);
void set_parameter(mjModel& m, TandemParameter parameter, double value);
// Also renews the constants that MuJoCo derives from them. Overwrites `scratch`.
void set_parameters(mjModel& m, std::span<const TandemParameter> parameters, const double* values,
                    mjData& scratch);

// Gives a mocap body the pose that it has in the model. Any other body is left alone.
void place_mocap_body(const mjModel& m, mjData& d, ptrdiff_t body);

}  // namespace tandem::mujoco
