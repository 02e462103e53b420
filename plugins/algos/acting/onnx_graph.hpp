// Adding nodes to the host's ONNX graph.
#pragma once

#include <map>
#include <string>

#include "tandem/abi/algorithm.h"
#include "tandem/sdk/settings.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem::algos {

// Each function returns the name of what it adds.
class OnnxGraph {
 public:
  explicit OnnxGraph(const TandemOnnxBuilder& builder) : builder_(builder) {}

  // "layer0", then "layer1", and so on.
  std::string next_name(const std::string& prefix) {
    return prefix + std::to_string(counts_[prefix]++);
  }
  // The name that `next_name` last returned.
  std::string last_name(const std::string& prefix) const {
    return prefix + std::to_string(counts_.at(prefix) - 1);
  }

  std::string constant(const std::string& name, const sdk::TensorView& tensor) const;
  std::string constant(const std::string& name, const std::vector<float>& values) const {
    return constant(name, sdk::TensorView(values));
  }
  std::string node(const char* op, sdk::Texts inputs, const std::string& output,
                   const std::vector<TandemOnnxAttribute>& attributes = {}) const;
  // These columns of `x`.
  std::string gather(const std::string& x, const std::vector<int64_t>& columns,
                     const std::string& output) const;
  // As rows of this width.
  std::string reshape(const std::string& x, size_t width, const std::string& output) const;
  std::string concatenate(const sdk::Texts& parts, const std::string& output) const;
  // The columns of `x` in `count` equal parts.
  sdk::Texts split(const std::string& x, int count) const;
  // Declares a hidden state and returns its input, NAME_in. A later node must write NAME_out.
  std::string state(const std::string& name, size_t width) const;

 private:
  void add_node(const char* op, sdk::Texts inputs, sdk::Texts outputs,
                const std::vector<TandemOnnxAttribute>& attributes) const;

  const TandemOnnxBuilder& builder_;
  std::map<std::string, int> counts_;
};

}  // namespace tandem::algos
