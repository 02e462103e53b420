// The C ABI over the writers.
#include <string_view>

#include "draft.hpp"
#include "errors.hpp"
#include "tandem/sdk/sized.hpp"
#include "writers.hpp"

namespace tandem::modelling {
namespace {

template <void (*kWriteTask)(Draft&, const std::string&)>
void write_draft(const TandemWriteArgs& args) {
  Draft draft(args);
  find_base(draft);
  kWriteTask(draft, args.output);
}

void write_fitting_task(Draft& draft, const std::string& file) {
  (is_fixed_arm(draft) ? write_reaching_task : write_walking_task)(draft, file);
}

template <void (*kWrite)(const TandemWriteArgs&)>
const TandemWriterApi kApi{sizeof(TandemWriterApi),
                           [](const TandemWriteArgs* args, TandemError* error) {
                             return mujoco::guard(error, [&] { kWrite(sdk::upgrade(args)); });
                           }};

const void* find_writer(const char* kind, const char* name) {
  if (std::string_view(kind) == "draft") {
    return std::string_view(name) == "walking"    ? &kApi<write_draft<write_walking_task>>
           : std::string_view(name) == "reaching" ? &kApi<write_draft<write_reaching_task>>
                                                  : &kApi<write_draft<write_fitting_task>>;
  }
  if (std::string_view(kind) != "scene") return nullptr;
  return std::string_view(name) == "standalone" ? &kApi<write_standalone> : &kApi<write_terrain>;
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR, find_writer};

}  // namespace
}  // namespace tandem::modelling

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  return tandem::mujoco::start(*host, error) ? &tandem::modelling::kPlugin : nullptr;
}
