// Tendons and the limits of ball joints, as coordinates with their springs and constraints.
#pragma once

#include "mechanism.hpp"

namespace tandem::simd {

// Call this first, so that a tendon's index is its coordinate's.
void add_tendons(const mjModel& m, Mechanism& mechanism);
void add_ball_limits(const mjModel& m, Mechanism& mechanism);

// Returns the coordinate's index.
int add_coordinate(const mjModel& m, Coordinate coordinate, Mechanism& mechanism);
// Notes that the coordinate has a force that depends on its velocity.
void mark_damped(int coordinate, Mechanism& mechanism);
// The mass of the lightest tree that the coordinate depends on.
double lightest_tree(const mjModel& m, const Coordinate& coordinate);

}  // namespace tandem::simd
