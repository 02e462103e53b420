#include "common/orthogonalize.hpp"

#include <ATen/TensorOperators.h>

#include "cpu/block_kernels.hpp"
#include "cpu/update_kernels.hpp"

namespace tandem::algos {
namespace {

// Newton-Schulz iterations on a tall matrix of norm 1: X = X (a + b S + c S^2), with S = X^T X.
constexpr int kIterations = 5;
constexpr float kLinear = 3.4445F, kCubic = -4.775F, kQuintic = 2.0315F;
constexpr double kMinNorm = 1e-12;

// In place, on `rows` rows of stride_for(width) floats, with room for whole blocks.
void iterate_on_cpu(const BlockKernels& kernels, float* x, size_t rows, size_t width) {
  const size_t stride = stride_for(width);
  const size_t square = stride * stride;
  const size_t block_size = kernels.operand_size(width);
  const size_t blocks = (rows + kBlockRows - 1) / kBlockRows;
  thread_local AlignedFloats memory;
  memory.resize(std::max(memory.size(), 3 * square + stride + (blocks + 1) * block_size));
  float* gram = memory.data();
  float* polynomial = gram + square;
  float* packed = polynomial + square;
  const float* zeros = packed + square;
  const auto block = [&](size_t index) {
    return kernels.operand(packed + square + stride + index * block_size, width);
  };
  // product += matrix^T matrix. Block k of the matrix is left in block(first + k step).
  const auto add_gram = [&](const float* matrix, size_t height, size_t first, size_t step,
                            float* product) {
    for (size_t row = 0; row < height; row += kBlockRows, first += step) {
      const size_t count = std::min(kBlockRows, height - row);
      kernels.load(matrix + row * stride, stride, count, block(first), nullptr);
      kernels.weight_gradient(block(first), count, block(first), product);
    }
  };

  std::fill_n(packed, square + stride, 0);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    std::fill_n(gram, 2 * square, 0);
    add_gram(x, rows, 0, 1, gram);
    add_gram(gram, width, blocks, 0, polynomial);
    for (size_t i = 0; i < width * stride; ++i)
      polynomial[i] = kCubic * gram[i] + kQuintic * polynomial[i];
    for (size_t i = 0; i < width; ++i) polynomial[i * stride + i] += kLinear;
    kernels.pack(polynomial, width, stride, width, 1, packed);
    for (size_t row = 0; row < rows; row += kBlockRows) {
      kernels.linear_layer(block(row / kBlockRows), std::min(kBlockRows, rows - row), packed, zeros,
                           width, x + row * stride);
    }
  }
}

}  // namespace

void orthogonalize_on_cpu(float* matrix, size_t rows, size_t columns, bool bfloat16) {
  const bool is_wide = rows < columns;
  const auto [width, height] = std::minmax(rows, columns);
  const size_t stride = stride_for(width);
  thread_local AlignedFloats tall;
  tall.resize(std::max(tall.size(), (height + kBlockRows) * stride));
  const auto for_elements = [&, x = tall.data()](auto visit) {
    for (size_t row = 0; row < rows; ++row) {
      for (size_t i = 0; i < columns; ++i)
        visit(matrix[row * columns + i], x[is_wide ? i * stride + row : row * stride + i]);
    }
  };
  const auto scale =
      static_cast<float>(1 / (std::sqrt(dot_product(matrix, matrix, rows * columns)) + kMinNorm));
  for_elements([scale](float given, float& own) { own = scale * given; });
  iterate_on_cpu(BlockKernels::find(bfloat16), tall.data(), height, width);
  for_elements([](float& given, float own) { given = own; });
}

Tensor orthogonalize(const Tensor& matrix) {
  if (matrix.size(0) < matrix.size(1)) return orthogonalize(matrix.t()).t();
  Tensor x = matrix / (matrix.norm() + kMinNorm);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    const Tensor gram = x.t().mm(x);
    x = x.addmm(x, gram.addmm(gram, gram, kCubic, kQuintic), kLinear);
  }
  return x;
}

}  // namespace tandem::algos
