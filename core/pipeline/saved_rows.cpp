#include "pipeline/saved_rows.hpp"

#include "env/batch.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

bool is_common(const std::string& name) {
  return name == "env/step" || name.starts_with("shared/");
}

bool has_rows(const std::string& name) {
  return !is_common(name) && !name.starts_with(Batch::kEngineState) &&
         (name.starts_with("env/") || name.starts_with("physics/") || name.starts_with("state/") ||
          name.starts_with("collector/"));
}

std::string engine_state(const EnvSlice& slice, int envs) {
  if (slice.count == envs) return Batch::kEngineState;
  return fmt::format("{}/{}-{}", Batch::kEngineState, slice.first, slice.first + slice.count);
}

}  // namespace

Archive slice_rows(const Archive& whole, const EnvSlice& slice, int envs) {
  Archive part;
  part.origin = whole.origin;
  const std::string engine = engine_state(slice, envs);
  for (const auto& [name, tensor] : whole.tensors) {
    if (is_common(name)) part.tensors[name] = tensor;
    if (name == engine) part.tensors[Batch::kEngineState] = tensor;
    if (!has_rows(name)) continue;
    if (tensor.shape.empty() || tensor.shape[0] != envs) {
      throw bad_input("{}: \"{}\" is not of {} environments; leave envs as it was", whole.origin,
                      name, envs);
    }
    const size_t row_bytes = tensor.bytes.size() / envs;
    StoredTensor& rows = part.tensors[name];
    rows = {tensor.dtype, tensor.shape,
            tensor.bytes.substr(slice.first * row_bytes, slice.count * row_bytes)};
    rows.shape[0] = slice.count;
  }
  return part;
}

void append_rows(Archive& whole, const Archive& part, const EnvSlice& slice, int envs) {
  for (const auto& [name, tensor] : part.tensors) {
    const std::string place = name == Batch::kEngineState ? engine_state(slice, envs) : name;
    const auto [stored, is_new] = whole.tensors.try_emplace(place, tensor);
    if (is_new || !has_rows(name)) continue;
    stored->second.shape[0] += slice.count;
    stored->second.bytes += tensor.bytes;
  }
}

}  // namespace tandem
