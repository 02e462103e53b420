// The C ABI over the algorithms.
#include <string_view>

#include "algorithm.hpp"
#include "tandem/sdk/error.hpp"
#include "tandem/sdk/sized.hpp"

namespace tandem::algos {
namespace {

using sdk::guard;
using sdk::upgrade;

TandemStatus observe(TandemLearner* learner, const TandemExperience* rollout, TandemError* error) {
  return guard(error, [&] { learner->observe(upgrade(rollout)); });
}

template <std::unique_ptr<TandemLearner> (*kMake)(const TandemLearnerArgs&), bool kObserves>
const TandemAlgorithmApi kApi{
    .struct_size = sizeof(TandemAlgorithmApi),
    .create =
        [](const TandemLearnerArgs* args, TandemLearner** learner, TandemError* error) {
          return guard(error, [&] { *learner = kMake(upgrade(args)).release(); });
        },
    .destroy = [](TandemLearner* learner) { delete learner; },
    .plan = [](const TandemLearner* learner) { return &learner->plan(); },
    .start =
        [](TandemLearner* learner, const TandemStartArgs* args, TandemError* error) {
          return guard(error, [&] { learner->start(upgrade(args)); });
        },
    .update =
        [](TandemLearner* learner, const TandemUpdateArgs* args, TandemError* error) {
          return guard(error, [&] { learner->update(upgrade(args)); });
        },
    .observe = kObserves ? observe : nullptr,
    .snapshot =
        [](TandemLearner* learner, TandemPolicy** policy, TandemError* error) {
          return guard(error, [&] { *policy = learner->snapshot().release(); });
        },
    .release = [](TandemPolicy* policy) { delete policy; },
    .act = [](const TandemPolicy* policy, const TandemActArgs* args,
              TandemError* error) { return guard(error, [&] { policy->act(*args); }); },
    .save = [](TandemLearner* learner, const TandemArchive* archive, TandemPart part,
               TandemError* error) { return guard(error, [&] { learner->save(*archive, part); }); },
    .load = [](TandemLearner* learner, const TandemArchive* archive, TandemPart part,
               TandemError* error) { return guard(error, [&] { learner->load(*archive, part); }); },
    .export_onnx =
        [](TandemLearner* learner, const TandemOnnxBuilder* builder, TandemError* error) {
          return guard(error, [&] { learner->export_onnx(*builder); });
        },
};

const void* find(const char* kind, const char* name) {
  if (std::string_view(kind) != "algorithm") return nullptr;
  const std::string_view wanted = name;
  if (wanted == "ppo") return &kApi<make_ppo, false>;
  if (wanted == "appo") return &kApi<make_appo, false>;
  if (wanted == "fastsac") return &kApi<make_fastsac, true>;
  if (wanted == "flashsac") return &kApi<make_flashsac, true>;
  if (wanted == "fasttd3") return &kApi<make_fasttd3, true>;
  return nullptr;
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR, find};

}  // namespace
}  // namespace tandem::algos

const TandemPlugin* tandem_plugin(const TandemHost* /*host*/, TandemError* /*error*/) {
  return &tandem::algos::kPlugin;
}
