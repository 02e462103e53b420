#include <algorithm>
#include <utility>

#include "cpu/fused_network.hpp"
#include "cpu/norm_kernels.hpp"
#include "cpu/packed_linear.hpp"

namespace tandem::algos {
namespace {

class FusedMlp : public FusedNetwork {
 public:
  FusedMlp(const std::vector<int>& widths, Activation activation, size_t members, size_t member,
           bool bfloat16)
      : kernels_(BlockKernels::find(bfloat16)),
        activation_(activation),
        widest_(*std::max_element(widths.begin(), widths.end())),
        zeros_(stride_for(widest_)) {
    Offsets parameters{members, member};
    for (size_t i = 1; i < widths.size(); ++i) {
      Layer& layer = layers_.emplace_back(widths[i - 1], widths[i], parameters, gradient_);
      const size_t stride = stride_for(layer.outputs);
      const bool has_norm = activation == Activation::kNormSilu && i + 1 < widths.size();
      for (int k = 0; k < (has_norm ? 3 : 1); ++k)
        layer.flat_vectors.push_back(parameters.claim(layer.outputs));
      layer.vectors.resize(layer.flat_vectors.size() * stride);
      layer.d_vectors = gradient_.claim(layer.vectors.size());
      layer.input = saved_.claim(kernels_.operand_size(layer.inputs));
      layer.before_norm = saved_.claim(has_norm ? kBlockRows * stride : 0);
    }
  }

  void prepare(const float* flat, Gradients wanted) override {
    wanted_ = wanted;
    for (Layer& layer : layers_) {
      layer.pack(kernels_, flat, wanted.of_rows || (wanted.chunks > 0 && &layer != layers_.data()));
      for (size_t k = 0; k < layer.flat_vectors.size(); ++k) {
        std::copy_n(flat + layer.flat_vectors[k], layer.outputs,
                    &layer.vectors[k * stride_for(layer.outputs)]);
      }
    }
    gradients_.prepare(wanted.chunks, gradient_.total);
  }

  void forward(const float* rows, size_t count, const Visit& read) override {
    for (size_t first = 0; first < count; first += kBlockRows)
      read(forward_block(rows, first, count));
  }

  void backward(size_t chunk, const float* rows, size_t count, const Visit& loss,
                const Visit& read) override {
    const auto gradient = [&](size_t offset) {
      return wanted_.chunks > 0 ? gradients_.at(chunk, offset) : buffer(kIgnored);
    };
    for (size_t first = 0; first < count; first += kBlockRows) {
      const Block block = forward_block(rows, first, count);
      loss(block);
      // Two buffers take turns.
      Operand dy = kernels_.operand(buffer(kFirst), layers_.back().outputs);
      float* spare = buffer(kSecond);
      std::fill_n(buffer(kIgnored), 3 * stride_for(widest_), 0);
      kernels_.load(block.values, block.stride, block.count, dy,
                    gradient(layers_.back().d_vectors));
      for (size_t i = layers_.size(); i-- > 0;) {
        const Layer& layer = layers_[i];
        if (wanted_.chunks > 0)
          kernels_.weight_gradient(dy, block.count, input_of(layer), gradient(layer.d_weight));
        if (i == 0) break;
        const Operand dx = kernels_.operand(std::exchange(spare, dy.column_pairs), layer.inputs);
        pass_back(i, dy, block.count, dx, gradient(layers_[i - 1].d_vectors));
        dy = dx;
      }
      if (!wanted_.of_rows) continue;
      read({first, block.count, plain_input_gradient(layers_.front(), dy, block.count),
            stride_for(layers_.front().inputs)});
    }
  }

  void take_gradient(float* flat) override {
    for (const Layer& layer : layers_) {
      layer.take_gradient(gradients_, flat);
      for (size_t k = 0; k < layer.flat_vectors.size(); ++k) {
        gradients_.take(layer.d_vectors + k * stride_for(layer.outputs), layer.outputs,
                        flat + layer.flat_vectors[k]);
      }
    }
  }

 private:
  struct Layer : PackedLinear {
    using PackedLinear::PackedLinear;

    AlignedFloats vectors;              // the bias, and any normalisation's gain and bias
    std::vector<size_t> flat_vectors;   // their offsets in the parameters
    size_t d_vectors = 0;               // in a chunk's gradient
    size_t input = 0, before_norm = 0;  // in the scratch memory

    NormRows norm(size_t rows) const {
      const size_t stride = stride_for(outputs);
      return {rows, outputs, &vectors[stride], &vectors[2 * stride], stride};
    }
  };
  // Two operands, a block in float32, and a place for gradients that are not wanted.
  enum Buffer { kFirst, kSecond, kPlain, kIgnored, kBuffers };

  // What the layers keep for the backward pass, then the buffers. It belongs to the calling thread.
  float* scratch() const {
    thread_local AlignedFloats floats;
    floats.resize(
        std::max(floats.size(), saved_.total + kBuffers * kernels_.operand_size(widest_)));
    return floats.data();
  }
  float* buffer(Buffer which) const {
    return scratch() + saved_.total + which * kernels_.operand_size(widest_);
  }
  Operand input_of(const Layer& layer) const {
    return kernels_.operand(scratch() + layer.input, layer.inputs);
  }

  Block forward_block(const float* rows, size_t first, size_t all) const {
    const size_t count = std::min(kBlockRows, all - first);
    const size_t inputs = layers_.front().inputs;
    float* plain = buffer(kPlain);
    const auto linear = [&](const Layer& layer, float* y) {
      kernels_.linear_layer(input_of(layer), count, layer.weight.data(), layer.vectors.data(),
                            layer.outputs, y);
    };
    kernels_.load(rows + first * inputs, inputs, count, input_of(layers_.front()), nullptr);
    for (size_t i = 0; i + 1 < layers_.size(); ++i) {
      const Layer& layer = layers_[i];
      const Operand y = input_of(layers_[i + 1]);
      if (activation_ == Activation::kNormSilu) {
        linear(layer, scratch() + layer.before_norm);
        norm_silu_forward(layer.norm(count), scratch() + layer.before_norm, plain);
        kernels_.load(plain, stride_for(layer.outputs), count, y, nullptr);
      } else {
        kernels_.hidden_layer(input_of(layer), count, layer.weight.data(), layer.vectors.data(),
                              activation_, y);
      }
    }
    linear(layers_.back(), plain);
    return {first, count, plain, stride_for(layers_.back().outputs)};
  }

  float* plain_input_gradient(const Layer& layer, const Operand& dy, size_t count) const {
    kernels_.linear_layer(dy, count, layer.transposed.data(), zeros_.data(), layer.inputs,
                          buffer(kPlain));
    return buffer(kPlain);
  }

  // Through layer `index` and the activation before it. Adds to the earlier layer's `d_vectors`.
  void pass_back(size_t index, const Operand& dy, size_t count, const Operand& dx,
                 float* d_vectors) const {
    const Layer& layer = layers_[index];
    if (activation_ != Activation::kNormSilu) {
      kernels_.input_gradient(dy, count, layer.transposed.data(), activation_, input_of(layer), dx,
                              d_vectors);
      return;
    }
    const Layer& earlier = layers_[index - 1];
    const size_t stride = stride_for(layer.inputs);
    float* plain = plain_input_gradient(layer, dy, count);
    norm_silu_backward(earlier.norm(count), scratch() + earlier.before_norm, plain, plain,
                       d_vectors + stride, d_vectors + 2 * stride);
    kernels_.load(plain, stride, count, dx, d_vectors);
  }

  const BlockKernels& kernels_;
  const Activation activation_;
  const size_t widest_;
  const AlignedFloats zeros_;
  std::vector<Layer> layers_;
  Offsets gradient_, saved_;
  Gradients wanted_;
  GradientChunks gradients_;
};

}  // namespace

FusedMembers fuse_mlp(const std::vector<int>& widths, Activation activation, int members,
                      bool bfloat16) {
  FusedMembers all;
  for (int member = 0; member < members; ++member)
    all.push_back(std::make_shared<FusedMlp>(widths, activation, members, member, bfloat16));
  return all;
}

}  // namespace tandem::algos
