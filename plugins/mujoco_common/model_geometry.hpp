// The geometry and the friction rules of a compiled model, as TandemModelInfo states them.
#pragma once

#include <mujoco/mujoco.h>

#include <vector>

#include "spec.hpp"
#include "tandem/abi/physics.h"

namespace tandem::mujoco {

class ModelGeometry {
 public:
  explicit ModelGeometry(const mjModel& model);
  ModelGeometry(const ModelGeometry&) = delete;
  ModelGeometry& operator=(const ModelGeometry&) = delete;

  // Afterwards `info` points into this object and the model.
  void describe(TandemModelInfo& info) const;

 private:
  void frame_pose(const double* qpos, TandemFrame frame, double* pose) const;
  double geom_top(int geom, double x, double y) const;

  const mjModel& model_;
  DataPointer home_;
  std::vector<double> geom_poses_;
  std::vector<TandemHeightField> height_fields_;
  std::vector<TandemValue> numerics_;
};

}  // namespace tandem::mujoco
