// The C ABI over the drafts of tasks.
#include <string_view>

#include "draft.hpp"
#include "errors.hpp"
#include "import/python.hpp"
#include "tandem/sdk/sized.hpp"

namespace tandem::drafting {
namespace {

void write_fitting_task(Draft& draft) {
  (is_fixed_arm(draft) ? write_reaching_task : write_walking_task)(draft);
}

template <void (*kWriteTask)(Draft&)>
const TandemWriterApi kApi{sizeof(TandemWriterApi),
                           [](const TandemWriteArgs* args, TandemError* error) {
                             return mujoco::guard(error, [&] {
                               Draft draft(sdk::upgrade(args));
                               find_base(draft);
                               kWriteTask(draft);
                             });
                           }};

const void* find_writer(const char* kind, const char* name) {
  if (std::string_view(kind) != "draft") return nullptr;
  return std::string_view(name) == "walking"    ? &kApi<write_walking_task>
         : std::string_view(name) == "reaching" ? &kApi<write_reaching_task>
                                                : &kApi<write_fitting_task>;
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR, find_writer};

}  // namespace
}  // namespace tandem::drafting

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  if (const char* python = tandem::sdk::upgrade(host).python)
    tandem::drafting::python_program = python;
  return tandem::mujoco::start(*host, error) ? &tandem::drafting::kPlugin : nullptr;
}
