// The C ABI over MuJoCo.
#include <string_view>

#include "batch.hpp"
#include "errors.hpp"
#include "tandem/sdk/sized.hpp"

struct TandemModel : tandem::mujoco::Model {
  using Model::Model;
};
struct TandemBatch : tandem::mujoco::Batch {
  using Batch::Batch;
};

namespace tandem::mujoco {
namespace {

const TandemPhysicsApi kApi{
    .struct_size = sizeof(TandemPhysicsApi),
    .capabilities = TANDEM_PHYSICS_CONTACTS | TANDEM_PHYSICS_PUSHES,
    .fields = (uint64_t{1} << (TANDEM_FIELD_GRAVITY + 1)) - 1,
    .load_model =
        [](const TandemModelArgs* args, TandemModel** model, TandemError* error) {
          return guard(error, [&] { *model = new TandemModel(args->path); });
        },
    .destroy_model = [](TandemModel* model) { delete model; },
    .describe = [](const TandemModel* model) { return &model->info(); },
    .nominal = [](const TandemModel* model,
                  TandemParameter parameter) { return model->nominal(parameter); },
    .lanes = nullptr,
    .batch_bytes = [](const TandemModel* model,
                      const TandemBatchArgs* args) { return Batch::bytes(*model, *args); },
    .create_batch =
        [](const TandemModel* model, const TandemBatchArgs* args, TandemBatch** batch,
           TandemError* error) {
          return guard(error, [&] { *batch = new TandemBatch(*model, sdk::upgrade(args)); });
        },
    .destroy_batch = [](TandemBatch* batch) { delete batch; },
    .reset = [](TandemBatch* batch, TandemRange range, const uint8_t* mask,
                TandemError* error) { return guard(error, [&] { batch->reset(range, mask); }); },
    .step = [](TandemBatch* batch, TandemRange range, int32_t substeps,
               TandemError* error) { return guard(error, [&] { batch->step(range, substeps); }); },
    .save =
        [](TandemBatch* batch, const void** bytes, size_t* size, TandemError* error) {
          return guard(error, [&] {
            *bytes = batch->save().data();
            *size = batch->save().size();
          });
        },
    .restore =
        [](TandemBatch* batch, const void* bytes, size_t size, TandemError* error) {
          return guard(error, [&] {
            batch->restore({static_cast<const std::byte*>(bytes), size});
          });
        },
};

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                           [](const char* kind, const char* /*name*/) -> const void* {
                             return std::string_view(kind) == "physics" ? &kApi : nullptr;
                           }};

}  // namespace
}  // namespace tandem::mujoco

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  if (mj_version() != mjVERSION_HEADER) {
    std::snprintf(error->message, sizeof(error->message),
                  "built for MuJoCo %d, but found %d; rebuild the plugin", mjVERSION_HEADER,
                  mj_version());
    return nullptr;
  }
  tandem::mujoco::capture_log(*host);
  return &tandem::mujoco::kPlugin;
}
