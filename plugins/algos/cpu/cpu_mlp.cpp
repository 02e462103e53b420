#include "cpu/cpu_mlp.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/impl/LocalDispatchKeySet.h>
#include <torch/csrc/autograd/custom_function.h>

#include <bit>

#include "cpu/cpu_work.hpp"
#include "cpu/dense_kernel.hpp"

namespace tandem::algos {
namespace {

int64_t padded(size_t width) { return static_cast<int64_t>(DenseLayer::padded(width)); }

DenseLayer empty_layer(size_t inputs, size_t outputs, Activation activation) {
  return {inputs, outputs, std::vector<float>(inputs * padded(outputs)),
          std::vector<float>(padded(outputs)), activation};
}

// Splits rows into chunks, one parallel task each, and calls `work(chunk, first row, rows)` on each
// block of a chunk. The split depends only on the row count, so sums do not depend on the threads.
class RowChunks {
 public:
  static constexpr int64_t kBlockRows = 66;

  explicit RowChunks(int64_t rows)
      : count(std::clamp<int64_t>(static_cast<int64_t>(std::bit_floor<uint64_t>(rows / kMinRows)),
                                  1, kMaxChunks)),
        rows_(rows) {}

  template <class Work>
  void for_each_block(Work work) const {
    parallel_for(count, [&](int64_t chunk) {
      const int64_t end = rows_ * (chunk + 1) / count;
      for (int64_t first = rows_ * chunk / count; first < end; first += kBlockRows) {
        work(chunk, first, std::min(kBlockRows, end - first));
      }
    });
  }

  const int64_t count;

 private:
  static constexpr int64_t kMinRows = 128, kMaxChunks = 32;
  const int64_t rows_;
};

struct EluMlp : torch::autograd::Function<EluMlp> {
  using Context = torch::autograd::AutogradContext;

  static Tensor forward(Context* context, const Tensor& input, const Tensor& flat,
                        const std::vector<int>& widths) {
    std::vector<DenseLayer> layers;
    std::vector<Tensor> values{input};  // each layer's input, then the result
    const float* parameter = floats(flat);
    for (size_t i = 1; i < widths.size(); ++i) {
      DenseLayer& layer = layers.emplace_back(empty_layer(
          widths[i - 1], widths[i], i + 1 < widths.size() ? Activation::kElu : Activation::kNone));
      const int64_t width = padded(layer.outputs);
      for (size_t output = 0; output < layer.outputs; ++output) {
        for (size_t k = 0; k < layer.inputs; ++k) layer.weight[k * width + output] = *parameter++;
      }
      for (size_t output = 0; output < layer.outputs; ++output) layer.bias[output] = *parameter++;
      values.push_back(at::empty({input.size(0), width}));
    }
    RowChunks(input.size(0)).for_each_block([&](int64_t /*chunk*/, int64_t first, int64_t rows) {
      for (size_t i = 0; i < layers.size(); ++i) {
        apply_layer(layers[i], row_of(values[i], first), values[i].size(1), rows,
                    row_of(values[i + 1], first));
      }
    });
    Tensor result = values.back().narrow_copy(1, 0, widths.back());
    values.push_back(flat);
    context->save_for_backward(values);
    context->saved_data["widths"] = std::vector<int64_t>(widths.begin(), widths.end());
    return result;
  }

  static std::vector<Tensor> backward(Context* context, const std::vector<Tensor>& gradients) {
    const std::vector<Tensor> values = context->get_saved_variables();
    const Tensor& flat = values.back();
    const std::vector<int64_t> widths = context->saved_data["widths"].toIntVector();
    const size_t depth = widths.size() - 1;
    const bool needs_d_input = context->needs_input_grad(0);

    // d_input = d_output W, which is a layer whose weight is W as it is stored.
    std::vector<DenseLayer> shapes;
    std::vector<DenseLayer> reversed;
    std::vector<int64_t> offsets{0};  // in a chunk's sums
    const float* parameter = floats(flat);
    for (size_t i = 0; i < depth; ++i) {
      const auto inputs = static_cast<size_t>(widths[i]);
      const auto outputs = static_cast<size_t>(widths[i + 1]);
      shapes.push_back(
          {inputs, outputs, {}, {}, i + 1 < depth ? Activation::kElu : Activation::kNone});
      reversed.push_back(
          empty_layer(i > 0 || needs_d_input ? outputs : 0, inputs, Activation::kNone));
      for (size_t k = 0; k < reversed[i].inputs; ++k) {
        std::copy_n(parameter + k * inputs, inputs, &reversed[i].weight[k * padded(inputs)]);
      }
      parameter += (inputs + 1) * outputs;
      offsets.push_back(offsets.back() + (widths[i] + 1) * padded(outputs));
    }

    const Tensor d_result = gradients[0].contiguous();
    const RowChunks chunks(d_result.size(0));
    const int64_t block_floats =
        RowChunks::kBlockRows * padded(*std::max_element(widths.begin() + 1, widths.end()));
    const Tensor scratch = at::empty({chunks.count, 2 * block_floats});
    const Tensor sums = at::empty({chunks.count, offsets.back()});
    const Tensor d_rows =
        needs_d_input ? at::empty({d_result.size(0), padded(widths[0])}) : Tensor();
    std::vector<char> is_zeroed(chunks.count);
    chunks.for_each_block([&](int64_t chunk, int64_t first, int64_t rows) {
      if (std::exchange(is_zeroed[chunk], 1) == 0)
        std::fill_n(row_of(sums, chunk), sums.size(1), 0);
      float* d_output = row_of(scratch, chunk);
      float* d_input = d_output + block_floats;
      std::fill_n(d_output, rows * padded(widths.back()), 0);
      for (int64_t row = 0; row < rows; ++row) {
        std::copy_n(row_of(d_result, first + row), widths.back(),
                    d_output + row * padded(widths.back()));
      }
      for (size_t i = depth; i-- > 0; std::swap(d_output, d_input)) {
        add_layer_gradients(shapes[i], row_of(values[i], first), values[i].size(1), rows,
                            row_of(values[i + 1], first), d_output,
                            row_of(sums, chunk) + offsets[i]);
        if (i > 0) apply_layer(reversed[i], d_output, padded(widths[i + 1]), rows, d_input);
        if (i == 0 && needs_d_input)
          apply_layer(reversed[0], d_output, padded(widths[1]), rows, row_of(d_rows, first));
      }
    });
    return {needs_d_input ? d_rows.narrow(1, 0, widths[0]) : Tensor(),
            to_flat_layout(sums.sum(0), shapes, flat),
            {}};
  }

  static float* row_of(const Tensor& rows, int64_t row) {
    return floats(rows) + row * rows.size(1);
  }

  static Tensor to_flat_layout(const Tensor& sums, const std::vector<DenseLayer>& layers,
                               const Tensor& flat) {
    Tensor gradient = at::zeros_like(flat);
    float* next = floats(gradient);
    const float* sum = floats(sums);
    for (const DenseLayer& layer : layers) {
      const int64_t width = padded(layer.outputs);
      for (size_t output = 0; output < layer.outputs; ++output) {
        for (size_t k = 0; k < layer.inputs; ++k) *next++ = sum[k * width + output];
      }
      next = std::copy_n(sum + layer.inputs * width, layer.outputs, next);
      sum += (layer.inputs + 1) * width;
    }
    return gradient;
  }
};

}  // namespace

bool can_use_cpu_mlp(const Tensor& input) {
  return input.is_cpu() && input.scalar_type() == at::kFloat && input.dim() == 2 &&
         c10::impl::tls_is_dispatch_key_excluded(c10::DispatchKey::AutocastCPU);
}

Tensor cpu_elu_mlp(const Tensor& input, const Tensor& flat, const std::vector<int>& widths) {
  return EluMlp::apply(input.contiguous(), flat.contiguous(), widths);
}

}  // namespace tandem::algos
