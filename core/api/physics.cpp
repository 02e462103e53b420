// tandem_simulation_*
#include "api/options.hpp"
#include "host/machine.hpp"

struct TandemSimulation {
  TandemSimulation(const char* file, const tandem::Request& request)
      : config(request),
        options(tandem::api::env_options(config)),
        model(config.catalog(), config.root().section("physics"),
              tandem::existing_file("model", file)),
        shards(model, options.envs, options.threads),
        batch(model, layout_that_fits(), options.envs, shards.workers()),
        all_envs(options.envs, 1),
        info{sizeof(info), model.provider().offer->name.c_str(), options.envs, &model.info(),
             &batch.arrays()} {
    for (int env = 0; env < options.envs; ++env) batch.write_home_state(env);
    reset(nullptr);
    model.warn_of_fallback();
  }

  tandem::BatchLayout layout_that_fits() const {
    tandem::BatchLayout layout{.timestep = model.info().timestep};
    tandem::require_memory(tandem::Batch::bytes(model, layout, options.envs, options.threads),
                           "lower envs");
    return layout;
  }
  void reset(const uint8_t* mask) const {
    if (mask == nullptr) mask = all_envs.data();
    shards.run(1, {{true, [&](TandemRange range, int) { batch.reset(range, mask); }}});
  }

  tandem::RunConfig config;
  const tandem::EnvOptions options;
  const tandem::Model model;
  const tandem::Shards shards;
  const tandem::Batch batch;
  const std::vector<uint8_t> all_envs;
  const TandemSimulationInfo info;
};

TandemStatus tandem_simulation_create(const char* model, const TandemOptions* options,
                                      TandemSimulation** simulation, TandemError* error) {
  using namespace tandem::api;
  return tandem::sdk::guard(error, [&] {
    required(simulation, "simulation");
    *simulation = new TandemSimulation(required(model, "model"), request_from(options));
  });
}

void tandem_simulation_destroy(TandemSimulation* simulation) { delete simulation; }

const TandemSimulationInfo* tandem_simulation_describe(const TandemSimulation* simulation) {
  return &simulation->info;
}

TandemStatus tandem_simulation_reset(TandemSimulation* simulation, const uint8_t* mask,
                                     TandemError* error) {
  return tandem::sdk::guard(error,
                            [&] { tandem::api::required(simulation, "simulation")->reset(mask); });
}

TandemStatus tandem_simulation_step(TandemSimulation* simulation, int32_t substeps,
                                    TandemError* error) {
  return tandem::sdk::guard(error, [&] {
    const tandem::Batch& batch = tandem::api::required(simulation, "simulation")->batch;
    if (substeps < 1) throw tandem::bad_input("substeps is {}; give 1 or more", substeps);
    simulation->shards.run(1,
                           {{true, [&](TandemRange range, int) { batch.step(range, substeps); }}});
  });
}
