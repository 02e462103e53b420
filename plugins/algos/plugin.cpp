// The C ABI over the algorithms.
#include <string_view>

#include "algorithm.hpp"
#include "tandem/sdk/error.hpp"
#include "tandem/sdk/sized.hpp"

namespace tandem::algos {
namespace {

using sdk::guard;
using sdk::upgrade;

template <std::unique_ptr<TandemLearner> (*kMake)(const TandemLearnerArgs&)>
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
    .observe = nullptr,
    .snapshot =
        [](TandemLearner* learner, TandemPolicy** policy, TandemError* error) {
          return guard(error, [&] { *policy = learner->snapshot().release(); });
        },
    .release = [](TandemPolicy* policy) { delete policy; },
    .act = [](const TandemPolicy* policy, const TandemActArgs* args,
              TandemError* error) { return guard(error, [&] { policy->act(*args); }); },
    .save = [](TandemLearner* learner, const TandemArchive* archive,
               TandemError* error) { return guard(error, [&] { learner->save(*archive); }); },
    .load = [](TandemLearner* learner, const TandemArchive* archive, TandemLoad what,
               TandemError* error) { return guard(error, [&] { learner->load(*archive, what); }); },
    .export_onnx =
        [](TandemLearner* learner, const TandemOnnxBuilder* builder, TandemError* error) {
          return guard(error, [&] { learner->export_onnx(*builder); });
        },
};

const void* find(const char* kind, const char* name) {
  if (std::string_view(kind) != "algorithm") return nullptr;
  return std::string_view(name) == "ppo" ? &kApi<make_ppo> : nullptr;
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR, find};

}  // namespace
}  // namespace tandem::algos

const TandemPlugin* tandem_plugin(const TandemHost* /*host*/, TandemError* /*error*/) {
  return &tandem::algos::kPlugin;
}
