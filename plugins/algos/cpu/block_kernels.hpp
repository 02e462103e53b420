// The matrix products of a network's forward and backward pass, for one block of rows. Their
// operands are float32, or pairs of bfloat16 in 32-bit words. Sums are always float32.
#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <cstddef>
#include <vector>

#include "cpu/dense_kernel.hpp"

namespace tandem::algos {

// The kernels need every matrix aligned so.
using AlignedFloats = std::vector<float, boost::alignment::aligned_allocator<float, 64>>;

// A block has at most this many rows. The kernels round its rows up to whole tiles.
inline constexpr size_t kBlockRows = 96;
// Widths are padded with zeros to a multiple of this.
inline constexpr size_t kGroupWidth = 32;
constexpr size_t padded_to_groups(size_t width) {
  return (width + kGroupWidth - 1) / kGroupWidth * kGroupWidth;
}
// The words in a row of any matrix here. The 16 extra keep rows in different sets of the cache.
constexpr size_t stride_for(size_t width) { return padded_to_groups(width) + 16; }

// A block's activations or their gradients. In float32 the two layouts are one array.
struct Operand {
  float* column_pairs;  // [rows, stride], for products that sum over columns
  float* row_pairs;     // [rows / 2, stride], for products that sum over rows
  size_t width;
};

struct BlockKernels {
  // Without AVX-512 BF16, those for bfloat16 compute the same more slowly than float32's.
  static const BlockKernels& find(bool bfloat16);

  size_t operand_size(size_t width) const {
    return (kBlockRows + (is_bfloat16 ? kBlockRows / 2 : 0)) * stride_for(width);
  }
  Operand operand(float* memory, size_t width) const {
    return {memory, memory + (is_bfloat16 ? kBlockRows * stride_for(width) : 0), width};
  }
  // Makes a layer's `weight` from source[k * inner_stride + column * column_stride]. It leaves the
  // padding alone.
  void pack(const float* source, size_t inner, size_t inner_stride, size_t columns,
            size_t column_stride, float* weight) const;

  bool is_bfloat16;
  size_t lanes;  // in bfloat16, a vector of columns shares its words with the next
  // Copies rows of `stride` floats, and pads them. Adds their sum to any `column_sums`.
  void (*load)(const float* source, size_t stride, size_t rows, const Operand& to,
               float* column_sums);
  // y = f(x W + b), where f is ELU or ReLU. `weight` has a row for each word of x.
  void (*hidden_layer)(const Operand& x, size_t rows, const float* weight, const float* bias,
                       Activation f, const Operand& y);
  // y = x W + b, in float32 rows of stride_for(outputs).
  void (*linear_layer)(const Operand& x, size_t rows, const float* weight, const float* bias,
                       size_t outputs, float* y);
  // dx = (dy W^T) f'(x), where x is after the activation. `transposed` has a row for each word of
  // dy. Adds the sum of dx's rows to `d_bias`.
  void (*input_gradient)(const Operand& dy, size_t rows, const float* transposed, Activation f,
                         const Operand& x, const Operand& dx, float* d_bias);
  // d_weight += dy^T x. It has rows of stride_for(x.width), and room for stride_for(dy.width).
  void (*weight_gradient)(const Operand& dy, size_t rows, const Operand& x, float* d_weight);
};

}  // namespace tandem::algos
