// LibTorch tensors at the C ABI: experience coming in, state going out, sums between learners.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <algorithm>
#include <optional>
#include <string>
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

// What a learner stores, by name.
using NamedTensors = std::vector<std::pair<std::string, Tensor>>;
void save_tensors(const NamedTensors& tensors, const TandemArchive& archive);
void load_tensors(const NamedTensors& tensors, const TandemArchive& archive);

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
