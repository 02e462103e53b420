// Ray casting, with one ray in each SIMD lane. It follows the rules of MuJoCo's mj_ray.
#pragma once

#include "ray_scene.hpp"

namespace tandem::tasks {

// Rays in a sensor's frame, component by component. Directions have unit length.
struct RayPattern {
  // The lists' lengths are multiples of this, which suits every instruction set.
  static constexpr size_t kPadding = 16;

  void add(const Vector& origin, const Vector& direction) {
    for (int i = 0; i < 3; ++i) {
      // The padding repeats the last ray.
      origins[i].resize(count);
      directions[i].resize(count);
      origins[i].resize((count / kPadding + 1) * kPadding, static_cast<float>(origin[i]));
      directions[i].resize(origins[i].size(), static_cast<float>(direction[i]));
    }
    ++count;
  }
  size_t padded() const { return origins[0].size(); }

  size_t count = 0;
  std::array<std::vector<float>, 3> origins, directions;
};

struct RayCast {
  const RayScene& scene;
  const RayPattern& pattern;
  RigidTransform sensor;     // in the world
  const double* frames;      // an environment's row
  const int* frame_of_body;  // each body's column there; the world has none
  // Both are as long as the padded pattern. A ray that hits nothing within its distance leaves its
  // values as they are. `geoms` may be null.
  float *distances, *geoms;
};

void cast_rays(const RayCast& cast);

}  // namespace tandem::tasks
