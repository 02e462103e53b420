// The real MuJoCo plugin behind other engines' manners. Each fails a call that breaks its contract.
//   lanes           works in lanes of 8
//   self_threading  wants the whole batch at once
//   bare            has no optional capability
#include <dlfcn.h>

#include <string_view>

#include "tandem/abi/physics.h"
#include "tandem/sdk/error.hpp"

namespace {

TandemPhysicsApi real, lanes, self_threading, bare;
int envs = 0;

TandemStatus create_batch(const TandemModel* model, const TandemBatchArgs* args,
                          TandemBatch** batch, TandemError* error) {
  envs = args->envs;
  return real.create_batch(model, args, batch, error);
}

bool in_lanes(TandemRange range) {
  return range.first % 8 == 0 && (range.count % 8 == 0 || range.first + range.count == envs);
}
bool is_whole(TandemRange range) { return range.first == 0 && range.count == envs; }

template <bool (*kAccepts)(TandemRange), auto kFunction, class Argument>
TandemStatus checked(TandemBatch* batch, TandemRange range, Argument argument, TandemError* error) {
  return tandem::sdk::guard(error, [&] {
    if (!kAccepts(range)) throw std::logic_error("the range breaks the contract");
    tandem::sdk::call(real.*kFunction, batch, range, argument);
  });
}

template <bool (*kAccepts)(TandemRange)>
TandemPhysicsApi strict() {
  TandemPhysicsApi api = real;
  api.create_batch = create_batch;
  api.reset = checked<kAccepts, &TandemPhysicsApi::reset>;
  api.step = checked<kAccepts, &TandemPhysicsApi::step>;
  return api;
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                           [](const char* /*kind*/, const char* name) -> const void* {
                             if (std::string_view(name) == "lanes") return &lanes;
                             return std::string_view(name) == "bare" ? &bare : &self_threading;
                           }};

}  // namespace

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  const auto enter = reinterpret_cast<decltype(&tandem_plugin)>(
      dlsym(dlopen(MUJOCO_PLUGIN, RTLD_NOW), "tandem_plugin"));
  real = *static_cast<const TandemPhysicsApi*>(enter(host, error)->find("physics", "mujoco"));
  lanes = strict<in_lanes>();
  lanes.lanes = [](const TandemModel* /*model*/) { return 8; };
  self_threading = strict<is_whole>();
  self_threading.capabilities |= TANDEM_PHYSICS_THREADS_ITSELF;
  bare = real;
  bare.capabilities = bare.fields = 0;
  return &kPlugin;
}
