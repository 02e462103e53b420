// LibTorch tensors at the C ABI: experience, checkpoints and all-reduce.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tandem/abi/algorithm.h"
#include "tandem/sdk/torch.hpp"

namespace tandem::algos {

using at::Tensor;
using sdk::borrow;

// Disables autocast (mixed precision) for a scope. The accelerator may enable it for the networks'
// forward passes.
class FullPrecision {
  c10::impl::ExcludeDispatchKeyGuard no_casts_{c10::autocast_dispatch_keyset};
};

// The tensors of an observation group that the plan stores.
const TandemGroupTensors& group_in(const TandemExperience& experience, std::string_view name);

// Adds the loss's gradients to its parameters'.
void back_propagate(const Tensor& loss);

std::vector<float> to_vector(const Tensor& tensor);

// A tensor on the CPU, filled in order by `next()`.
template <class Next>
Tensor generate(at::IntArrayRef shape, Next next) {
  Tensor tensor = at::empty(shape);
  std::generate_n(tensor.data_ptr<float>(), tensor.numel(),
                  [&] { return static_cast<float>(next()); });
  return tensor;
}

// The axes along which a warm start may fill this tensor from a smaller stored one.
struct Growth {
  enum Axis {
    kFixed,
    kInputs,  // it begins with the network's inputs, of which some may be new
    kUnits    // hidden units, of which the last may be new
  };

  Axis columns = kFixed;    // the last axis
  bool is_weight = false;   // new columns become zero, rather than keep their initial values
  bool gains_rows = false;  // the first axis of a matrix has hidden units
};

// A tensor in a learner's checkpoint.
struct NamedTensor {
  NamedTensor(std::string name, Tensor tensor, Growth growth = {})
      : name(std::move(name)), tensor(std::move(tensor)), growth(growth) {}

  std::string name;
  Tensor tensor;
  Growth growth;
};
using NamedTensors = std::vector<NamedTensor>;
void save_tensors(const NamedTensors& tensors, const TandemArchive& archive);
// A stored scalar is broadcast to a tensor that has a value for each input.
void load_tensors(const NamedTensors& tensors, const TandemArchive& archive);
// None if the archive lacks the name.
std::optional<std::vector<int64_t>> stored_shape(const TandemArchive& archive,
                                                 const std::string& name);

// All-reduce among data-parallel learners. With one learner, every call is the identity.
class Peers {
 public:
  Peers() = default;
  Peers(const TandemPeers* peers, DLDevice device);

  int rank() const { return peers_.rank; }
  void sum(const Tensor& tensor) const;
  // Averages in place, with a single all-reduce.
  void average(const std::vector<Tensor>& tensors) const;
  // The maximum over learners.
  float largest(float mine) const;

 private:
  TandemPeers peers_{};
  DLDevice device_{};
};

// The mean and variance of each column over all learners' rows, in float64 on the CPU.
struct Moments {
  double count;
  Tensor mean, variance;  // biased
};
Moments moments(const Tensor& rows, const Peers& peers);

}  // namespace tandem::algos
