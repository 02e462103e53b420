// The optimiser of a flat tensor of parameters.
#pragma once

#include "common/parameters.hpp"

namespace tandem::algos {

class SignedPermutation;

struct AdamOptions {
  double beta2 = 0.999;
  double weight_decay = 0;  // decoupled, as in AdamW
  // Whether the hidden layers' weights take Muon's step in place of Adam's: their orthogonalised
  // Nesterov momentum, scaled to a root mean square of about 0.4 times the rate.
  bool muon = false;
  bool rounds_products = false;  // in that orthogonalisation, on the CPU
};

// Fused AdamW, with no synchronisation with the host.
class Adam {
 public:
  explicit Adam(Tensor parameters, AdamOptions options = {});
  // Only this one knows the matrices that `muon` needs.
  Adam(const Parameters& parameters, AdamOptions options);

  enum class Clipping { kJointly, kEach };

  // Clips the gradients' norm to `max_norm` (0: no clipping), steps, and clears them.
  static void step(std::initializer_list<Adam*> optimizers, const Tensor& rate, double max_norm,
                   Clipping clipping = Clipping::kJointly);
  void step(const Tensor& rate, double max_norm) { step({this}, rate, max_norm); }
  // Later steps keep the parameters equal to their image under any `mirror`.
  void keep_symmetric(const SignedPermutation* mirror) { mirror_ = mirror; }

  const Tensor& parameters() const { return parameters_; }
  const Tensor& gradient() const { return parameters_.grad(); }
  const Tensor& steps() const { return steps_; }
  void list(const std::string& name, NamedTensors& tensors) const;

 private:
  // A range of the parameters. With rows, it is one of Muon's matrices.
  struct Segment {
    int64_t first, size, rows;
  };

  void cut_segments(const std::vector<Tensor>& matrices);
  // Both get the norm that clipping compares with `max_norm`.
  void step_with_torch(const Tensor& rate, const Tensor& norm, double max_norm);
  void step_on_cpu(const Segment& segment, float rate, float norm, double max_norm) const;

  Tensor parameters_, first_moment_, second_moment_, steps_;
  AdamOptions options_;
  std::vector<Segment> segments_;
  const SignedPermutation* mirror_ = nullptr;
};

}  // namespace tandem::algos
