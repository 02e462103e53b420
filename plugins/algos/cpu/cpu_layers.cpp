#include "cpu/cpu_layers.hpp"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/custom_function.h>

#include "cpu/cpu_work.hpp"
#include "cpu/norm_kernels.hpp"

namespace tandem::algos {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// A block of rows of one ensemble member.
struct Block {
  int64_t index;
  size_t rows;
  int64_t first;       // in a tensor of [M, B, width]
  int64_t per_member;  // in one of [M, 1, width]
};

// Cuts [M, B, width] into blocks of a fixed size, so that sums do not depend on the thread count.
class Blocks {
 public:
  explicit Blocks(const Tensor& x)
      : members(x.size(0)), rows(x.size(-2)), width(x.size(-1)), each_((rows - 1) / kRows + 1) {}

  // Two sums of each column for each block.
  Tensor zero_sums() const { return at::zeros({members, each_, 2, width}); }
  float* sum(const Tensor& sums, const Block& block, int which) const {
    return floats(sums) + (2 * block.index + which) * width;
  }

  void for_each(const std::function<void(const Block&)>& work) const {
    parallel_for(members * each_, [&](int64_t index) {
      const int64_t member = index / each_;
      const int64_t row = index % each_ * kRows;
      work({index, static_cast<size_t>(std::min(kRows, rows - row)), (member * rows + row) * width,
            member * width});
    });
  }

  const int64_t members, rows, width;

 private:
  static constexpr int64_t kRows = 128;
  const int64_t each_;
};

struct LayerNormSilu : torch::autograd::Function<LayerNormSilu> {
  static NormRows rows_of(const Block& block, const Tensor& gain, const Tensor& bias) {
    return {block.rows, static_cast<size_t>(gain.size(-1)), floats(gain) + block.per_member,
            floats(bias) + block.per_member};
  }

  static Tensor forward(AutogradContext* context, const Tensor& x, const Tensor& gain,
                        const Tensor& bias) {
    context->save_for_backward({x, gain, bias});
    Tensor y = at::empty_like(x);
    Blocks(x).for_each([&](const Block& block) {
      norm_silu_forward(rows_of(block, gain, bias), floats(x) + block.first,
                        floats(y) + block.first);
    });
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const Tensor& x = saved[0];
    const Tensor dy = gradients[0].contiguous();
    const Tensor dx = at::empty_like(x);
    const Blocks blocks(x);
    const Tensor sums = blocks.zero_sums();
    blocks.for_each([&](const Block& block) {
      norm_silu_backward(rows_of(block, saved[1], saved[2]), floats(x) + block.first,
                         floats(dy) + block.first, floats(dx) + block.first,
                         blocks.sum(sums, block, 0), blocks.sum(sums, block, 1));
    });
    const std::vector<Tensor> totals = sums.sum(1).chunk(2, 1);
    return {dx, totals[0], totals[1]};
  }
};

struct BatchNorm : torch::autograd::Function<BatchNorm> {
  // Rows of the tensor [kFactors, M, 1, width], which the backward pass gets.
  enum Factor { kMean, kInverseDeviation, kScale, kShift, kFactors };
  static float* factor(const Tensor& factors, Factor which) {
    return floats(factors) + which * factors.stride(0);
  }
  static ScaledRows rows_of(const Block& block, const Tensor& factors, bool relu) {
    return {block.rows,
            static_cast<size_t>(factors.size(-1)),
            factor(factors, kMean) + block.per_member,
            factor(factors, kScale) + block.per_member,
            factor(factors, kShift) + block.per_member,
            relu};
  }

  // Writes each column's batch mean and biased variance, and updates the running statistics.
  static void batch_moments(const Tensor& x, const RunningMoments& running, float* mean,
                            float* variance) {
    const Blocks blocks(x);
    const Tensor sums = blocks.zero_sums();
    // Shifting by the member's first row avoids cancellation in the sum of squares.
    const auto origin = [&](int64_t per_member) { return floats(x) + per_member * blocks.rows; };
    blocks.for_each([&](const Block& block) {
      sum_deviations(block.rows, blocks.width, floats(x) + block.first, origin(block.per_member),
                     blocks.sum(sums, block, 0), blocks.sum(sums, block, 1));
    });
    const Tensor totals = sums.sum(1);
    const auto rows = static_cast<float>(blocks.rows);
    float* running_mean = floats(running.mean);
    float* running_variance = floats(running.variance);
    for (int64_t first = 0; first < blocks.members * blocks.width; first += blocks.width) {
      const float* total = floats(totals) + 2 * first;
      const float* from = origin(first);
      for (int64_t column = 0, i = first; column < blocks.width; ++column, ++i) {
        const float offset = total[column] / rows;
        mean[i] = from[column] + offset;
        variance[i] = std::max(total[blocks.width + column] / rows - offset * offset, 0.0F);
        running_mean[i] += running.momentum * (mean[i] - running_mean[i]);
        running_variance[i] +=
            running.momentum * (variance[i] * rows / (rows - 1) - running_variance[i]);
      }
    }
  }

  static Tensor forward(AutogradContext* context, const Tensor& x, const Tensor& gain,
                        const Tensor& bias, const RunningMoments& running, bool by_batch,
                        bool relu) {
    const Blocks blocks(x);
    const int64_t count = gain.numel();
    const Tensor factors = at::empty({kFactors, blocks.members, 1, blocks.width});
    float* mean = factor(factors, kMean);
    float* inverse = factor(factors, kInverseDeviation);
    if (by_batch) {
      batch_moments(x, running, mean, inverse);
    } else {
      std::copy_n(floats(running.mean), count, mean);
      std::copy_n(floats(running.variance), count, inverse);
    }
    const float* gains = floats(gain);
    float* scale = factor(factors, kScale);
    for (int64_t i = 0; i < count; ++i) {
      inverse[i] = 1 / std::sqrt(inverse[i] + kNormEpsilon);
      scale[i] = gains[i] * inverse[i];
    }
    std::copy_n(floats(bias), count, factor(factors, kShift));

    context->save_for_backward({x, factors});
    context->saved_data["by_batch"] = by_batch;
    context->saved_data["relu"] = relu;
    Tensor y = at::empty_like(x);
    blocks.for_each([&](const Block& block) {
      scale_forward(rows_of(block, factors, relu), floats(x) + block.first,
                    floats(y) + block.first);
    });
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const Tensor& x = saved[0];
    const Tensor& factors = saved[1];
    const bool by_batch = context->saved_data["by_batch"].toBool();
    const bool relu = context->saved_data["relu"].toBool();
    const Tensor dy = gradients[0].contiguous();
    const Blocks blocks(x);

    const Tensor sums = blocks.zero_sums();
    if (by_batch || context->needs_input_grad(1) || context->needs_input_grad(2)) {
      blocks.for_each([&](const Block& block) {
        sum_scale_gradients(rows_of(block, factors, relu), floats(x) + block.first,
                            floats(dy) + block.first, blocks.sum(sums, block, 0),
                            blocks.sum(sums, block, 1));
      });
    }
    const std::vector<Tensor> totals = sums.sum(1).chunk(2, 1);
    const Tensor inverse = factors[kInverseDeviation];
    const Tensor d_gain = totals[0].mul(inverse);
    const Tensor& d_bias = totals[1];

    Tensor dx;
    if (context->needs_input_grad(0)) {
      // The gradient through the batch mean and variance, which is zero with running statistics.
      const double inverse_rows = by_batch ? 1.0 / static_cast<double>(blocks.rows) : 0;
      const Tensor slope = d_gain.mul(inverse).mul_(inverse_rows);
      const Tensor offset = d_bias.mul(inverse_rows);
      dx = at::empty_like(x);
      blocks.for_each([&](const Block& block) {
        scale_backward(rows_of(block, factors, relu), floats(x) + block.first,
                       floats(dy) + block.first, floats(slope) + block.per_member,
                       floats(offset) + block.per_member, floats(dx) + block.first);
      });
    }
    return {dx, d_gain, d_bias, {}, {}, {}};
  }
};

}  // namespace

Tensor cpu_layer_norm_silu(const Tensor& x, const Tensor& gain, const Tensor& bias) {
  if (x.dim() == 3) return LayerNormSilu::apply(x.contiguous(), gain, bias);
  return cpu_layer_norm_silu(x.unsqueeze(0), gain.view({1, 1, -1}), bias.view({1, 1, -1}))
      .squeeze(0);
}

Tensor cpu_batch_norm(const Tensor& x, const Tensor& gain, const Tensor& bias,
                      const RunningMoments& running, NormMode mode, bool then_relu) {
  return BatchNorm::apply(x.contiguous(), gain, bias, running, mode == NormMode::kBatch, then_relu);
}

}  // namespace tandem::algos
