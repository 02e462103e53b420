// The C ABI over the writers of scenes.
#include <string_view>

#include "errors.hpp"
#include "tandem/sdk/sized.hpp"
#include "writers.hpp"

namespace tandem::modelling {
namespace {

template <void (*kWrite)(const TandemWriteArgs&)>
const TandemWriterApi kApi{sizeof(TandemWriterApi),
                           [](const TandemWriteArgs* args, TandemError* error) {
                             return mujoco::guard(error, [&] { kWrite(sdk::upgrade(args)); });
                           }};

const void* find_writer(const char* kind, const char* name) {
  if (std::string_view(kind) != "scene") return nullptr;
  if (std::string_view(name) == "blocks") return &kApi<write_blocks>;
  if (std::string_view(name) == "edit") return &kApi<write_edited>;
  return std::string_view(name) == "standalone" ? &kApi<write_standalone> : &kApi<write_terrain>;
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR, find_writer};

}  // namespace
}  // namespace tandem::modelling

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  return tandem::mujoco::start(*host, error) ? &tandem::modelling::kPlugin : nullptr;
}
