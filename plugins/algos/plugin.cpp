// The C ABI over the algorithms.
#include <string_view>

#include "common/algorithm.hpp"
#include "tandem/sdk/sized.hpp"
#include "tandem/sdk/torch.hpp"

namespace tandem::algos {
namespace {

using sdk::guard_torch;
using sdk::upgrade;

template <std::unique_ptr<TandemLearner> (*kMake)(const TandemLearnerArgs&)>
const TandemAlgorithmApi kApi{
    .struct_size = sizeof(TandemAlgorithmApi),
    .create =
        [](const TandemLearnerArgs* args, TandemLearner** learner, TandemError* error) {
          return guard_torch(error, [&] { *learner = kMake(upgrade(args)).release(); });
        },
    .destroy = [](TandemLearner* learner) { delete learner; },
    .plan = [](const TandemLearner* learner) { return &learner->plan(); },
    .start =
        [](TandemLearner* learner, const TandemStartArgs* args, TandemError* error) {
          return guard_torch(error, [&] { learner->start(upgrade(args)); });
        },
    .update =
        [](TandemLearner* learner, const TandemUpdateArgs* args, TandemError* error) {
          return guard_torch(error, [&] { learner->update(upgrade(args)); });
        },
    .observe =
        [](TandemLearner* learner, const TandemExperience* rollout, TandemError* error) {
          return guard_torch(error, [&] { learner->observe(upgrade(rollout)); });
        },
    .snapshot =
        [](TandemLearner* learner, TandemPolicy** policy, TandemError* error) {
          return guard_torch(error, [&] { *policy = learner->snapshot().release(); });
        },
    .release = [](TandemPolicy* policy) { delete policy; },
    .act =
        [](const TandemPolicy* policy, const TandemActArgs* args, TandemError* error) {
          return guard_torch(error, [&] { policy->act(upgrade(args)); });
        },
    .infer =
        [](const TandemPolicy* policy, const TandemInferArgs* args, TandemError* error) {
          return guard_torch(error, [&] { policy->infer(upgrade(args)); });
        },
    .save =
        [](TandemLearner* learner, const TandemArchive* archive, TandemPart part,
           TandemError* error) {
          return guard_torch(error, [&] { learner->save(*archive, part); });
        },
    .load =
        [](TandemLearner* learner, const TandemArchive* archive, TandemPart part,
           TandemError* error) {
          return guard_torch(error, [&] { learner->load(*archive, part); });
        },
    .export_onnx =
        [](TandemLearner* learner, const TandemOnnxBuilder* builder, TandemError* error) {
          return guard_torch(error, [&] { learner->export_onnx(*builder); });
        },
    .warm_start =
        [](TandemLearner* learner, const TandemWarmStartArgs* args, TandemError* error) {
          return guard_torch(error, [&] { learner->warm_start(upgrade(args)); });
        },
};

const void* find(const char* kind, const char* name) {
  if (std::string_view(kind) != "algorithm") return nullptr;
  const std::string_view wanted = name;
  if (wanted == "ppo") return &kApi<make_ppo>;
  if (wanted == "appo") return &kApi<make_appo>;
  if (wanted == "amp") return &kApi<make_amp>;
  if (wanted == "him") return &kApi<make_him>;
  if (wanted == "hora") return &kApi<make_hora>;
  if (wanted == "distill") return &kApi<make_distillation>;
  if (wanted == "fastsac") return &kApi<make_fastsac>;
  if (wanted == "flashsac") return &kApi<make_flashsac>;
  if (wanted == "fasttd3") return &kApi<make_fasttd3>;
  return nullptr;
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR, find};

}  // namespace
}  // namespace tandem::algos

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  const TandemStatus status = tandem::sdk::guard(error, [&] {
    if (host->abi_minor < 1)
      throw tandem::sdk::Error(TANDEM_FAILED, "it needs ABI 1.1; upgrade Tandem");
    tandem::algos::host_warning = host->warn;
  });
  return status == TANDEM_OK ? &tandem::algos::kPlugin : nullptr;
}
