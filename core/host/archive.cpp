#include "host/archive.hpp"

#include <fmt/ranges.h>

#include <cstring>
#include <utility>

#include "host/error.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem {
namespace {

// Removes `count` bytes from the front.
std::string_view take(std::string_view& bytes, double count) {
  if (count < 0 || count > static_cast<double>(bytes.size())) {
    throw std::runtime_error("its index does not match its size");
  }
  const std::string_view front = bytes.substr(0, static_cast<size_t>(count));
  bytes.remove_prefix(front.size());
  return front;
}

}  // namespace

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

int64_t Archive::width(const std::string& name) const {
  const std::vector<int64_t>& shape = at(name).shape;
  return shape.empty() ? 1 : shape.back();
}

void Archive::get_padded(const std::string& name, const DLTensor& tensor) const {
  const StoredTensor& stored = at(name);
  std::vector<int64_t> shape = sdk::shape_of(tensor);
  const int64_t wanted = std::exchange(shape.back(), width(name));
  if (width(name) >= wanted || shape != stored.shape ||
      !sdk::same_dtype(stored.dtype, tensor.dtype)) {
    return get(name, tensor);
  }
  const size_t stored_row = width(name) * tensor.dtype.bits / 8;
  char* row = sdk::elements<char>(tensor);
  std::memset(row, 0, sdk::byte_size(tensor));
  for (size_t first = 0; first < stored.bytes.size(); first += stored_row) {
    stored.bytes.copy(row, stored_row, first);
    row += wanted * tensor.dtype.bits / 8;
  }
}

void Archive::put_text(const std::string& name, std::string text) {
  tensors[name] = {{kDLUInt, 8, 1}, {std::ssize(text)}, std::move(text)};
}

void pack_into(std::string& bytes, const Archive& archive, Json fields) {
  Json& tensors = fields["tensors"] = Json::array();
  size_t payload = 0;
  for (const auto& [name, tensor] : archive.tensors) {
    tensors.push_back({{"name", name},
                       {"code", tensor.dtype.code},
                       {"bits", tensor.dtype.bits},
                       {"shape", tensor.shape}});
    payload += tensor.bytes.size();
  }
  const std::string index = fields.dump();
  const auto length = static_cast<uint32_t>(index.size());
  bytes.reserve(bytes.size() + index.size() + payload + 2 * sizeof(uint32_t));
  bytes.append(reinterpret_cast<const char*>(&length), sizeof(length));
  bytes += index;
  for (const auto& [name, tensor] : archive.tensors) bytes += tensor.bytes;
}

Archive unpack(std::string_view bytes, Json* fields) {
  uint32_t length = 0;
  take(bytes, sizeof(length)).copy(reinterpret_cast<char*>(&length), sizeof(length));
  const Json index = Json::parse(take(bytes, length));
  Archive archive;
  for (const Json& entry : index.at("tensors")) {
    StoredTensor& tensor = archive.tensors[entry.at("name")];
    tensor.dtype = {entry.at("code"), entry.at("bits"), 1};
    entry.at("shape").get_to(tensor.shape);
    double size = tensor.dtype.bits / 8.0;
    for (const int64_t extent : tensor.shape) size *= static_cast<double>(extent);
    tensor.bytes = take(bytes, size);
  }
  if (fields != nullptr) *fields = index;
  return archive;
}

}  // namespace tandem
