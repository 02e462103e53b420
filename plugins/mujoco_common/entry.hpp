// The C ABI over an engine that has MuJoCo compile its models.
#pragma once

#include <span>
#include <string_view>

#include "errors.hpp"
#include "tandem/abi/physics.h"
#include "tandem/sdk/sized.hpp"

namespace tandem::mujoco {

template <class Model, class Batch>
const TandemPhysicsApi kApi{
    .struct_size = sizeof(TandemPhysicsApi),
    .capabilities = TANDEM_PHYSICS_CONTACTS | TANDEM_PHYSICS_PUSHES | TANDEM_PHYSICS_TORQUE_SERVOS |
                    TANDEM_PHYSICS_MOTORS | TANDEM_PHYSICS_STEP_READS_QVEL |
                    Batch::kFurtherCapabilities,
    .fields = (uint64_t{1} << (TANDEM_FIELD_FRICTION_LOSS + 1)) - 1,
    .load_model =
        [](const TandemModelArgs* args, Model** model, TandemError* error) {
          return guard(error, [&] { *model = new Model(*args); });
        },
    .destroy_model = [](Model* model) { delete model; },
    .describe = [](const Model* model) { return &model->info(); },
    .nominal = [](const Model* model,
                  TandemParameter parameter) { return model->nominal(parameter); },
    .lanes = [](const Model* model) { return model->lanes(); },
    .batch_bytes =
        [](const Model* model, const TandemBatchArgs* args) {
          return Batch::bytes(*model, sdk::upgrade(args));
        },
    .create_batch =
        [](const Model* model, const TandemBatchArgs* args, Batch** batch, TandemError* error) {
          return guard(error, [&] { *batch = new Batch(*model, sdk::upgrade(args)); });
        },
    .destroy_batch = [](Batch* batch) { delete batch; },
    .reset = [](Batch* batch, TandemRange range, const uint8_t* mask,
                TandemError* error) { return guard(error, [&] { batch->reset(range, mask); }); },
    .step = [](Batch* batch, TandemRange range, int32_t substeps,
               TandemError* error) { return guard(error, [&] { batch->step(range, substeps); }); },
    .save =
        [](Batch* batch, const void** bytes, size_t* size, TandemError* error) {
          return guard(error, [&] {
            const std::span<const std::byte> saved = batch->save();
            *bytes = saved.data();
            *size = saved.size();
          });
        },
    .restore =
        [](Batch* batch, const void* bytes, size_t size, TandemError* error) {
          return guard(error, [&] {
            batch->restore({static_cast<const std::byte*>(bytes), size});
          });
        },
};

// The body of tandem_plugin, for the plugin's TandemModel and TandemBatch.
template <class Model, class Batch>
const TandemPlugin* enter(const TandemHost& host, TandemError* error) {
  if (!start(host, error)) return nullptr;
  static const TandemPlugin kPlugin{
      sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
      [](const char* kind, const char* /*name*/) -> const void* {
        return std::string_view(kind) == "physics" ? &kApi<Model, Batch> : nullptr;
      }};
  return &kPlugin;
}

}  // namespace tandem::mujoco
