// LibTorch tensors at the C ABI: experience coming in, state going out, sums between learners.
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

// The accelerator may have LibTorch cast matrix products to fewer bits. That suits the networks'
// forward passes; this turns it off for a scope.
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

// The ways in which a tensor may be larger than the stored one that a warm start fills it from.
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

// What a learner stores.
struct NamedTensor {
  NamedTensor(std::string name, Tensor tensor, Growth growth = {})
      : name(std::move(name)), tensor(std::move(tensor)), growth(growth) {}

  std::string name;
  Tensor tensor;
  Growth growth;
};
using NamedTensors = std::vector<NamedTensor>;
void save_tensors(const NamedTensors& tensors, const TandemArchive& archive);
// A stored scalar fills a tensor that has a value for each input.
void load_tensors(const NamedTensors& tensors, const TandemArchive& archive);
// None if the archive lacks the name.
std::optional<std::vector<int64_t>> stored_shape(const TandemArchive& archive,
                                                 const std::string& name);

// The other learners of the same weights. With none, every call leaves its tensor as it is.
class Peers {
 public:
  Peers() = default;
  Peers(const TandemPeers* peers, DLDevice device);

  int rank() const { return peers_.rank; }
  void sum(const Tensor& tensor) const;
  // In place, and in one flat buffer.
  void average(const std::vector<Tensor>& tensors) const;
  // Of values that are not negative.
  float largest(float mine) const;

 private:
  TandemPeers peers_{};
  DLDevice device_{};
};

// Of each column, over the rows of all peers. They are float64, so they live on the CPU.
struct Moments {
  double count;
  Tensor mean, variance;  // biased
};
Moments moments(const Tensor& rows, const Peers& peers);

}  // namespace tandem::algos
