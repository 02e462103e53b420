// A network's forward pass, a loss and the backward pass on the CPU, without LibTorch. Each block
// of rows goes through all three while it is in cache.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cpu/dense_kernel.hpp"

namespace tandem::algos {

class FusedNetwork {
 public:
  // Values for `count` rows, from row `first` of a call.
  struct Block {
    size_t first, count;
    float* values;
    size_t stride;
  };
  using Visit = std::function<void(const Block&)>;
  // The gradients that `backward` will give.
  struct Gradients {
    size_t chunks = 0;  // the parameters', summed apart over this many sets of rows
    bool of_rows = false;
  };

  virtual ~FusedNetwork() = default;

  // If false, a call gets all of a batch's rows, as one chunk.
  virtual bool has_independent_rows() const { return true; }
  // Copies the parameters.
  virtual void prepare(const float* flat, Gradients wanted) = 0;
  // The next two may run on several threads at once. `rows` is [count, inputs].
  virtual void forward(const float* rows, size_t count, const Visit& read) = 0;
  // `loss` replaces a block's outputs by the loss's derivatives. Adds to the chunk's gradient, and
  // shows the rows' gradient to `read`, as `prepare` was told.
  virtual void backward(size_t chunk, const float* rows, size_t count, const Visit& loss,
                        const Visit& read) = 0;
  // Writes the sum of the chunks' gradients, in the parameters' layout, and clears them.
  virtual void take_gradient(float* flat) = 0;
};
// One for each member of an ensemble.
using FusedMembers = std::vector<std::shared_ptr<FusedNetwork>>;

// For linear layers with an activation between them. Each layer's parameters are its weight
// [members, outputs, inputs], its bias, and any normalisation's gain and bias. With `bfloat16`, the
// products' operands are rounded to that format.
FusedMembers fuse_mlp(const std::vector<int>& widths, Activation activation, int members,
                      bool bfloat16);

}  // namespace tandem::algos
