// Named tensors in memory: what a checkpoint holds.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tandem/abi/algorithm.h"

namespace tandem {

struct StoredTensor {
  DLDataType dtype;
  std::vector<int64_t> shape;
  std::string bytes;
};

class Archive {
 public:
  // Copies a compact tensor in host memory.
  void put(const std::string& name, const DLTensor& tensor);
  void add(const Archive& other) { tensors.insert(other.tensors.begin(), other.tensors.end()); }
  // Fills `tensor`, whose type and shape must be the stored ones.
  void get(const std::string& name, const DLTensor& tensor) const;
  const StoredTensor& at(const std::string& name) const;

  std::string origin = "the checkpoint";  // for messages
  std::map<std::string, StoredTensor> tensors;
};

}  // namespace tandem
