#include "host/archive.hpp"

#include <fmt/ranges.h>

#include "host/error.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem {

void Archive::put(const std::string& name, const DLTensor& tensor) {
  StoredTensor& stored = tensors[name];
  stored.dtype = tensor.dtype;
  stored.shape = sdk::shape_of(tensor);
  stored.bytes.assign(sdk::elements<char>(tensor), sdk::byte_size(tensor));
}

const StoredTensor& Archive::at(const std::string& name) const {
  const auto found = tensors.find(name);
  if (found == tensors.end()) {
    throw bad_input("{} has no \"{}\"; use the task and algorithm settings that it was made with",
                    origin, name);
  }
  return found->second;
}

void Archive::get(const std::string& name, const DLTensor& tensor) const {
  const StoredTensor& stored = at(name);
  if (!sdk::same_dtype(stored.dtype, tensor.dtype) || stored.shape != sdk::shape_of(tensor)) {
    throw bad_input(
        "{}: \"{}\" has shape {} and {} bits, and this run needs {} and {}; use the observations, "
        "actions and network sizes that it was made with",
        origin, name, stored.shape, stored.dtype.bits, sdk::shape_of(tensor), tensor.dtype.bits);
  }
  stored.bytes.copy(sdk::elements<char>(tensor), stored.bytes.size());
}

}  // namespace tandem
