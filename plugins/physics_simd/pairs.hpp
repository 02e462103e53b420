// Which geoms can collide, and the settings of their contacts.
#pragma once

#include <span>
#include <vector>

#include "mechanism.hpp"

namespace tandem::simd {

inline constexpr size_t kMostPairs = 100'000;

struct GeomPair {
  int first, second;  // in the order of their types
  int element;        // the <pair> that names them, or -1
};

// Stops soon after kMostPairs.
std::vector<GeomPair> find_pairs(const mjModel& m);

// Fills in the shapes, terrains, pairs, groups and bounds of a mechanism that has its tree.
void add_pairs(const mjModel& m, std::span<const TandemContactPair> readings, Mechanism& mechanism);

}  // namespace tandem::simd
