// A network's parameters in one flat tensor, and their optimiser. Gradient clipping, all-reduce,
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
  void list(const std::string& name, NamedTensors& tensors) const;

 private:
  std::vector<std::string> names_;
  std::vector<std::vector<int64_t>> shapes_;
  std::vector<Growth> growths_;
  std::vector<int64_t> sizes_;
  Tensor flat_;
};

struct AdamOptions {
  double beta2 = 0.999;
  double weight_decay = 0;  // decoupled, as in AdamW
};

// Fused AdamW, with no synchronisation with the host.
class Adam {
 public:
  explicit Adam(Tensor parameters, AdamOptions options = {});

  // Clips the gradients' global norm to `max_norm` (0: no clipping), steps, and clears them.
  static void step(std::initializer_list<Adam*> optimizers, const Tensor& rate, double max_norm);
  void step(const Tensor& rate, double max_norm) { step({this}, rate, max_norm); }

  const Tensor& gradient() const { return parameters_.grad(); }
  const Tensor& steps() const { return steps_; }
  void list(const std::string& name, NamedTensors& tensors) const;

 private:
  Tensor parameters_, first_moment_, second_moment_, steps_;
  AdamOptions options_;
};

// Fails with advice if a weight of any of these is not finite.
void require_finite(std::initializer_list<Tensor> weights);

}  // namespace tandem::algos
