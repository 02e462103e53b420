// Collision filtering, and the contact parameters of each pair of geoms.
#pragma once

#include <span>
#include <vector>

#include "mechanism.hpp"

namespace tandem::simd {

inline constexpr size_t kMaxPairs = 100'000;

struct GeomPair {
  int first, second;  // ordered by geom type
  int pair_id;        // index of the explicit <pair>, or -1
};

// Stops early once there are more than kMaxPairs.
std::vector<GeomPair> find_pairs(const mjModel& m);

// Adds pairs, with their shapes, groups and bounding volumes. The tree must be built first.
void add_pairs(const mjModel& m, std::span<const TandemContactPair> sensors, Mechanism& mechanism);

}  // namespace tandem::simd
