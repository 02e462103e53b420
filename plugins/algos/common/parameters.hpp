// A network's parameters in one flat tensor. Gradient clipping, all-reduce,
// the Adam step and the target update are then one operation each.
#pragma once

#include <initializer_list>

#include "common/tensors.hpp"

namespace tandem::algos {

class Parameters {
 public:
  // `initial` names each part and gives its first value.
  Parameters(const NamedTensors& initial, at::Device device);

  // The leaf tensor that accumulates gradients.
  const Tensor& flat() const { return flat_; }
  // A view of each parameter in `flat`, which is `flat()`, a detached view or a target's copy.
  std::vector<Tensor> parts(const Tensor& flat) const;
  // Views of every weight matrix but the output layer's, one for each member of an ensemble.
  std::vector<Tensor> hidden_matrices() const;
  void list(const std::string& name, NamedTensors& tensors) const;

 private:
  std::vector<std::string> names_;
  std::vector<std::vector<int64_t>> shapes_;
  std::vector<Growth> growths_;
  std::vector<int64_t> sizes_;
  Tensor flat_;
};

// target += tau (flat - target)
void move_toward(const Tensor& target, const Tensor& flat, double tau);

// Fails with advice if a weight of any of these is not finite.
void require_finite(std::initializer_list<Tensor> weights);

}  // namespace tandem::algos
