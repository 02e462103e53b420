// Named tensors in memory: what a checkpoint holds.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/json.hpp"
#include "tandem/abi/algorithm.h"
#include "tandem/sdk/tensor.hpp"

namespace tandem {

struct StoredTensor {
  DLDataType dtype;
  std::vector<int64_t> shape;
  std::string bytes;
};

using NamedViews = std::vector<std::pair<std::string, sdk::TensorView>>;

class Archive {
 public:
  // Copies a compact tensor in host memory.
  void put(const std::string& name, const DLTensor& tensor);
  void put(const NamedViews& views) {
    for (const auto& [name, view] : views) put(name, *view);
  }
  void add(const Archive& other) { tensors.insert(other.tensors.begin(), other.tensors.end()); }
  // Fills `tensor`, whose type and shape must be the stored ones.
  void get(const std::string& name, const DLTensor& tensor) const;
  void get(const NamedViews& views) const {
    for (const auto& [name, view] : views) get(name, *view);
  }
  // Likewise, but columns beyond the stored ones become zero.
  void get_padded(const std::string& name, const DLTensor& tensor) const;
  const StoredTensor& at(const std::string& name) const;
  // The length of the tensor's last axis.
  int64_t width(const std::string& name) const;
  void put_text(const std::string& name, std::string text);

  std::string origin = "the checkpoint";  // for messages
  std::map<std::string, StoredTensor> tensors;
};

// Appends the length of an index, the index, and the tensors' bytes. The index is JSON: `fields`,
// and a description of each tensor. It leaves room for a checksum.
void pack_into(std::string& bytes, const Archive& archive, Json fields);
inline std::string pack(const Archive& archive) {
  std::string bytes;
  pack_into(bytes, archive, {});
  return bytes;
}
// Gives the index to `fields`, unless that is null.
Archive unpack(std::string_view bytes, Json* fields = nullptr);

}  // namespace tandem
