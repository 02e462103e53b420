// An engine through its ABI, and plain MuJoCo to compare it with.
#pragma once

#include "env/batch.hpp"
#include "host/config.hpp"
#include "physics/plain.hpp"
#include "support/helpers.hpp"

namespace tandem {

inline std::vector<double> values(TandemRows rows, int env) {
  return {row(rows, env), row(rows, env + 1)};
}

struct Simulation {
  Simulation(const std::string& path, BatchLayout layout, int envs,
             const Json& physics = {{"plugin", "mujoco"}})
      : config(Layer{"the test", "", physics}),
        model(catalog, config.root(), path),
        batch(model, timed(std::move(layout)), envs, 2),
        arrays(batch.arrays()),
        all{0, envs, 0} {
    for (int env = 0; env < envs; ++env) batch.write_home_state(env);
  }
  BatchLayout timed(BatchLayout layout) const {
    layout.timestep = model.info().timestep;
    return layout;
  }
  void reset() const { batch.reset(all, std::vector<uint8_t>(all.count, 1).data()); }

  Catalog catalog;
  Config config;
  Model model;
  Batch batch;
  const TandemPhysicsArrays& arrays;
  TandemRange all;
};

}  // namespace tandem
