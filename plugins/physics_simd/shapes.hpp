// The geoms that can collide, and the volumes that bound them.
#pragma once

#include <map>

#include "mechanism.hpp"

namespace tandem::simd {

// Adds each geom to the mechanism on first use, with its hull or height field.
class ShapeTable {
 public:
  ShapeTable(const mjModel& m, Mechanism& mechanism) : m_(m), mechanism_(mechanism) {}

  // The geom's index in Mechanism::shapes.
  int shape(int geom);

 private:
  const mjModel& m_;
  Mechanism& mechanism_;
  std::map<int, int> shape_of_geom_, hull_of_mesh_, field_of_asset_;
};

// Adds a group, its pairs, and a hierarchy of boxes over the shapes of its other frame.
void add_group(PairGroup group, const std::vector<Pair>& pairs, Mechanism& mechanism);

// Call once all groups are added.
void compute_bounding_spheres(Mechanism& mechanism);

}  // namespace tandem::simd
