// A model's sensors, as TandemModelInfo describes them.
#pragma once

#include <mujoco/mujoco.h>

#include <list>
#include <string>
#include <vector>

#include "tandem/abi/physics.h"

namespace tandem::mujoco {

class ModelSensors {
 public:
  explicit ModelSensors(const mjModel& model);
  const TandemSensor* data() const { return sensors_.data(); }

 private:
  const char* name_of(const mjModel& model, int type, int object);

  std::list<std::string> names_;
  std::vector<TandemSensor> sensors_;
};

}  // namespace tandem::mujoco
