// Ray casting, with one ray in each SIMD lane. It follows the rules of MuJoCo's mj_ray.
#pragma once

#include "ray_pattern.hpp"

namespace tandem::tasks {

struct RayCast {
  const RayScene& scene;
  const RayPattern& pattern;
  RigidTransform sensor;     // in the world
  const double* frames;      // an environment's row
  const int* frame_of_body;  // each body's column there; the world has none
  // Both are in the order of the pattern's lists. A ray that hits nothing within its distance
  // leaves its values as they are. `geoms` may be null.
  float *distances, *geoms;
};

void cast_rays(const RayCast& cast);

}  // namespace tandem::tasks
