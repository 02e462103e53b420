// The real MuJoCo plugin behind other engines' manners. Each fails a call that breaks its contract.
//   lanes           works in lanes of 8
//   self_threading  wants the whole batch at once
//   bare            has no optional capability
//   faulty          breaks the promise that TEST_FAULT names
//   abi_1_0         describes its model as ABI 1.0 did. It loads the file that TEST_MODEL names, if
//                   any, and so stands for an engine that reads what MuJoCo cannot
#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string_view>

#include "tandem/abi/physics.h"
#include "tandem/sdk/error.hpp"

namespace {

TandemPhysicsApi real, lanes, self_threading, bare, faulty, abi_1_0;
int envs = 0;
TandemPhysicsArrays arrays;

TandemStatus create_batch(const TandemModel* model, const TandemBatchArgs* args,
                          TandemBatch** batch, TandemError* error) {
  envs = args->envs;
  arrays = *args->arrays;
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

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("TEST_FAULT");
  return fault != nullptr && name == fault;
}

void clear(TandemRows rows) { std::fill_n(rows.data, envs * rows.width, 0.0); }

TandemPhysicsApi make_faulty() {
  TandemPhysicsApi api = real;
  api.create_batch = [](const TandemModel* model, const TandemBatchArgs* args, TandemBatch** batch,
                        TandemError* error) {
    TandemBatchArgs changed = *args;
    if (has_fault("no_randomisation")) changed.parameter_count = 0;
    if (has_fault("no_pushes")) changed.pushed_body_count = 0;
    if (has_fault("no_servos")) changed.servo_count = 0;
    if (has_fault("no_motors")) {
      changed.motors = nullptr;
      changed.step_reads_qvel = 0;
    }
    if (has_fault("timestep")) changed.timestep *= 1.01;
    return create_batch(model, &changed, batch, error);
  };
  api.reset = [](TandemBatch* batch, TandemRange range, const uint8_t* mask, TandemError* error) {
    if (has_fault("reset_stops_all") && mask[0] == 0) clear(arrays.qvel);
    return real.reset(batch, range, mask, error);
  };
  api.step = [](TandemBatch* batch, TandemRange range, int32_t substeps, TandemError* error) {
    const TandemStatus status = real.step(batch, range, substeps, error);
    if (double* turn = arrays.frames.data + TANDEM_FRAME_QUATERNION; has_fault("xyzw")) {
      for (int i = 0; i < arrays.frames.width; i += TANDEM_FRAME_WIDTH) {
        std::rotate(turn + i, turn + i + 1, turn + i + 4);
      }
    }
    if (has_fault("no_contacts")) clear(arrays.contacts);
    if (has_fault("never_diverges")) std::fill_n(arrays.diverged, envs, 0);
    return status;
  };
  api.restore = [](TandemBatch* batch, const void* bytes, size_t size, TandemError* error) {
    return has_fault("no_restore") ? TANDEM_OK : real.restore(batch, bytes, size, error);
  };
  return api;
}

TandemPhysicsApi make_abi_1_0() {
  TandemPhysicsApi api = real;
  api.load_model = [](const TandemModelArgs* args, TandemModel** model, TandemError* error) {
    TandemModelArgs changed = *args;
    if (const char* path = std::getenv("TEST_MODEL")) changed.path = path;
    return real.load_model(&changed, model, error);
  };
  api.describe = [](const TandemModel* model) -> const TandemModelInfo* {
    thread_local TandemModelInfo info;  // the host copies it at once
    info = *real.describe(model);
    info.struct_size = offsetof(TandemModelInfo, pair_count);
    return &info;
  };
  return api;
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                           [](const char* /*kind*/, const char* name) -> const void* {
                             if (std::string_view(name) == "lanes") return &lanes;
                             if (std::string_view(name) == "faulty") return &faulty;
                             if (std::string_view(name) == "abi_1_0") return &abi_1_0;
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
  faulty = make_faulty();
  abi_1_0 = make_abi_1_0();
  bare = real;
  bare.capabilities = bare.fields = 0;
  return &kPlugin;
}
