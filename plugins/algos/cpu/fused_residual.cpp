#include "cpu/fused_residual.hpp"

#include <cmath>

#include "cpu/cpu_work.hpp"
#include "cpu/fused_passes.hpp"
#include "cpu/norm_kernels.hpp"
#include "cpu/packed_linear.hpp"
#include "cpu/update_kernels.hpp"

namespace tandem::algos {
namespace {

// Normalisation 0 is the input's, and is followed by the embedding. Normalisation k follows linear
// layer k: an odd one widens, and an even one narrows and adds to the residual stream.
class ResidualMember : public FusedNetwork {
 public:
  struct Batch {
    float *running_mean, *running_variance;
    bool by_batch;
    const float* others;
    size_t other_rows;
  };

  ResidualMember(const ResidualShape& shape, size_t member)
      : kernels_(BlockKernels::find(/*bfloat16=*/false)),
        shape_(shape),
        width_(shape.width),
        zeros_(stride_for(shape.widest())),
        head_bias_(stride_for(shape.outputs)) {
    Offsets parameters{static_cast<size_t>(shape.members), member};
    Offsets statistics = parameters;
    const auto add_norm = [&](size_t width) {
      norms_.push_back({width, parameters.claim(width), parameters.claim(width),
                        statistics.claim(width), saved_.claim(kBlockRows * stride_for(width)),
                        std::vector<float>(kVectors * width)});
    };
    const auto add_linear = [&](size_t inputs, size_t outputs) {
      linears_.emplace_back(inputs, outputs, parameters, gradient_);
      linear_inputs_.push_back(saved_.claim(kernels_.operand_size(inputs)));
    };
    add_norm(shape.inputs);
    add_linear(shape.inputs, width_);
    for (int k = 0; k < 2 * shape.blocks; ++k) {
      add_linear(linears_.back().outputs, k % 2 == 0 ? ResidualShape::kExpansion * width_ : width_);
      add_norm(linears_.back().outputs);
    }
    flat_final_gain_ = parameters.claim(width_);
    add_linear(width_, shape.outputs);
    flat_head_bias_ = parameters.claim(shape.outputs);
    d_final_gain_ = gradient_.claim(stride_for(width_));
    d_head_bias_ = gradient_.claim(head_bias_.size());
    stream_ = saved_.claim(kBlockRows * stride_for(width_));
    d_stream_ = saved_.claim(kBlockRows * stride_for(width_));
    d_hidden_ = saved_.claim(kBlockRows * zeros_.size());
    sums_ = saved_.claim(2 * zeros_.size());
  }

  void begin(const Batch& batch) {
    batch_ = batch;
    blocks_.clear();
  }

  bool has_independent_rows() const override { return false; }

  void prepare(const float* flat, Gradients wanted) override {
    flat_ = flat;
    wanted_ = wanted;
    for (PackedLinear& linear : linears_)
      linear.pack(kernels_, flat, wanted.of_rows || wanted.chunks > 0);
    std::copy_n(flat + flat_head_bias_, shape_.outputs, head_bias_.data());
  }

  void forward(const float* rows, size_t count, const Visit& read) override {
    if (blocks_.empty()) run_blocks(rows, count);
    for_blocks([&](const Rows& block) {
      if (block.has_outputs) read(head(block));
    });
  }

  void backward(size_t /*chunk*/, const float* rows, size_t count, const Visit& loss,
                const Visit& read) override {
    if (blocks_.empty()) run_blocks(rows, count);
    gradients_.prepare(chunks_, gradient_.total);
    const size_t last = norms_.size() - 1;
    for_blocks([&](const Rows& block) {
      head_backward(block, loss);
      sum_norm_gradients(last, block);
    });
    for (size_t k = last; k > 0; --k) {
      finish_norm_gradients(norms_[k]);
      for_blocks([&](const Rows& block) {
        layer_backward(k, block);
        sum_norm_gradients(k - 1, block);
      });
    }
    finish_norm_gradients(norms_[0]);
    if (!wanted_.of_rows) return;
    for_blocks([&](const Rows& block) {
      if (block.has_outputs)
        read({block.first, block.count, norm_backward(0, block), stride_for(shape_.inputs)});
    });
  }

  void take_gradient(float* flat) override {
    for (const PackedLinear& linear : linears_) linear.take_gradient(gradients_, flat);
    for (Norm& norm : norms_) {
      std::copy_n(norm[kGainGradient], norm.width, flat + norm.flat_gain);
      std::copy_n(norm[kBiasGradient], norm.width, flat + norm.flat_bias);
    }
    gradients_.take(d_final_gain_, width_, flat + flat_final_gain_);
    gradients_.take(d_head_bias_, shape_.outputs, flat + flat_head_bias_);
  }

 private:
  enum Vector {
    kMean,
    kInverseDeviation,
    kScale,
    kGainGradient,
    kBiasGradient,
    kSlope,
    kOffset,
    kVectors
  };
  struct Norm {
    size_t width, flat_gain, flat_bias, statistics;
    size_t input;  // its offset in a block's memory
    std::vector<float> vectors;

    float* operator[](Vector which) { return &vectors[which * width]; }
  };
  // A block of rows, with what the backward pass needs of it.
  struct Rows {
    size_t first, count;
    bool has_outputs;
    size_t chunk = 0;
    float* memory = nullptr;
  };

  template <class Work>
  void for_blocks(Work work) {
    parallel_for(chunks_, [&](size_t chunk) {
      for (const Rows& block : blocks_) {
        if (block.chunk == chunk) work(block);
      }
    });
  }
  // Two blocks of the widest layer, which belong to the calling thread.
  float* spare(size_t which) const {
    thread_local AlignedFloats floats;
    const size_t size = kernels_.operand_size(shape_.widest());
    floats.resize(std::max(floats.size(), 2 * size));
    return &floats[which * size];
  }
  Operand input_of(size_t linear, const Rows& block) const {
    return kernels_.operand(block.memory + linear_inputs_[linear], linears_[linear].inputs);
  }
  ScaledRows scaled(size_t k, const Rows& block) {
    Norm& norm = norms_[k];
    return {block.count, norm.width,   stride_for(norm.width),
            norm[kMean], norm[kScale], flat_ + norm.flat_bias,
            k > 0};
  }
  float* cleared_sums(const Rows& block) const {
    std::fill_n(block.memory + sums_, 2 * zeros_.size(), 0);
    return block.memory + sums_;
  }
  // Of the blocks' first or second sums, for one column.
  float total(size_t which, size_t column) const {
    float sum = 0;
    for (const Rows& block : blocks_) sum += block.memory[sums_ + which * zeros_.size() + column];
    return sum;
  }
  void add_rows(const Rows& block, const float* from, float* to) const {
    for (size_t row = 0; row < block.count * stride_for(width_); row += stride_for(width_)) {
      for (size_t i = row; i < row + width_; ++i) to[i] += from[i];
    }
  }

  void apply_linear(size_t k, const Rows& block, const float* x, const float* bias, float* y) {
    const PackedLinear& linear = linears_[k];
    kernels_.load(x, stride_for(linear.inputs), block.count, input_of(k, block), nullptr);
    kernels_.linear_layer(input_of(k, block), block.count, linear.weight.data(), bias,
                          linear.outputs, y);
  }
  void linear_backward(size_t k, const Rows& block, const float* dy, float* dx, float* d_bias) {
    const PackedLinear& linear = linears_[k];
    const Operand operand = kernels_.operand(spare(1), linear.outputs);
    kernels_.load(dy, stride_for(linear.outputs), block.count, operand, d_bias);
    if (wanted_.chunks > 0) {
      kernels_.weight_gradient(operand, block.count, input_of(k, block),
                               gradients_.at(block.chunk, linear.d_weight));
    }
    kernels_.linear_layer(operand, block.count, linear.transposed.data(), zeros_.data(),
                          linear.inputs, dx);
  }

  void cut_blocks(size_t count) {
    for (const bool has_outputs : {true, false}) {
      const size_t rows = has_outputs ? count : batch_.other_rows;
      for (size_t first = 0; first < rows; first += kBlockRows)
        blocks_.push_back({first, std::min(kBlockRows, rows - first), has_outputs});
    }
    rows_ = static_cast<float>(count + batch_.other_rows);
    chunks_ = RowChunks(count + batch_.other_rows, size_t{2} * shape_.members).count;
    memory_.resize(std::max(memory_.size(), blocks_.size() * saved_.total));
    for (size_t i = 0; i < blocks_.size(); ++i) {
      blocks_[i].chunk = i % chunks_;
      blocks_[i].memory = &memory_[i * saved_.total];
    }
  }

  // Everything before the head.
  void run_blocks(const float* rows, size_t count) {
    cut_blocks(count);
    const size_t inputs = shape_.inputs;
    for_blocks([&](const Rows& block) {
      const float* from = (block.has_outputs ? rows : batch_.others) + block.first * inputs;
      for (size_t i = 0; i < block.count; ++i)
        std::copy_n(from + i * inputs, inputs,
                    block.memory + norms_[0].input + i * stride_for(inputs));
      sum_moments(norms_[0], block);
    });
    for (size_t k = 0; k < norms_.size(); ++k) {
      finish_moments(norms_[k]);
      for_blocks([&](const Rows& block) {
        float* stream = block.memory + stream_;
        float* y = spare(0);
        scale_forward(scaled(k, block), block.memory + norms_[k].input, y);
        if (k == 0) apply_linear(0, block, y, zeros_.data(), stream);
        if (k > 0 && k % 2 == 0) add_rows(block, y, stream);
        if (k + 1 == norms_.size()) return;
        apply_linear(k + 1, block, k % 2 == 0 ? stream : y, zeros_.data(),
                     block.memory + norms_[k + 1].input);
        sum_moments(norms_[k + 1], block);
      });
    }
  }

  // Deviations are from the block's first row, which avoids cancellation in their squares.
  void sum_moments(const Norm& norm, const Rows& block) const {
    if (!batch_.by_batch) return;
    const float* x = block.memory + norm.input;
    float* sums = cleared_sums(block);
    sum_deviations(block.count, norm.width, stride_for(norm.width), x, x, sums,
                   sums + zeros_.size());
  }

  // The batch's mean and biased variance of a column.
  std::pair<float, float> moments(const Norm& norm, size_t column) const {
    const float origin = blocks_[0].memory[norm.input + column];
    float sum = 0;
    float squares = 0;
    for (const Rows& block : blocks_) {
      const float shift = block.memory[norm.input + column] - origin;
      const float own = block.memory[sums_ + column];
      const float moved = own + static_cast<float>(block.count) * shift;
      sum += moved;
      squares += block.memory[sums_ + zeros_.size() + column] + shift * (own + moved);
    }
    return {origin + sum / rows_, std::max((squares - sum * sum / rows_) / rows_, 0.0F)};
  }

  void finish_moments(Norm& norm) {
    for (size_t i = 0; i < norm.width; ++i) {
      float& running_mean = batch_.running_mean[norm.statistics + i];
      float& running_variance = batch_.running_variance[norm.statistics + i];
      const auto [mean, variance] =
          batch_.by_batch ? moments(norm, i) : std::pair(running_mean, running_variance);
      if (batch_.by_batch) {
        running_mean += shape_.norm_momentum * (mean - running_mean);
        running_variance +=
            shape_.norm_momentum * (variance * rows_ / (rows_ - 1) - running_variance);
      }
      norm[kMean][i] = mean;
      norm[kInverseDeviation][i] = 1 / std::sqrt(variance + kNormEpsilon);
      norm[kScale][i] = flat_[norm.flat_gain + i] * norm[kInverseDeviation][i];
    }
  }

  float inverse_rms(const float* x) const {
    return 1 / std::sqrt(dot_product(x, x, width_) / static_cast<float>(width_) + kRmsEpsilon);
  }

  Block head(const Rows& block) {
    const float* gain = flat_ + flat_final_gain_;
    for (size_t row = 0; row < block.count * stride_for(width_); row += stride_for(width_)) {
      const float* x = block.memory + stream_ + row;
      float* y = spare(0) + row;
      const float scale = inverse_rms(x);
      for (size_t i = 0; i < width_; ++i) y[i] = x[i] * scale * gain[i];
    }
    apply_linear(linears_.size() - 1, block, spare(0), head_bias_.data(), spare(0));
    return {block.first, block.count, spare(0), head_bias_.size()};
  }

  // With u = x / rms(x): dx = (du - u mean(du u)) / rms(x).
  void head_backward(const Rows& block, const Visit& loss) {
    float* d_stream = block.memory + d_stream_;
    const size_t stride = stride_for(width_);
    if (!block.has_outputs) {
      std::fill_n(d_stream, block.count * stride, 0);
      return;
    }
    const Block outputs = head(block);
    loss(outputs);
    const bool is_wanted = wanted_.chunks > 0;
    linear_backward(linears_.size() - 1, block, outputs.values, d_stream,
                    is_wanted ? gradients_.at(block.chunk, d_head_bias_) : nullptr);
    const float* gain = flat_ + flat_final_gain_;
    float* d_gain = gradients_.at(block.chunk, d_final_gain_);
    for (size_t row = 0; row < block.count * stride; row += stride) {
      const float* x = block.memory + stream_ + row;
      float* d = d_stream + row;
      const float scale = inverse_rms(x);
      for (size_t i = 0; is_wanted && i < width_; ++i) d_gain[i] += d[i] * x[i] * scale;
      for (size_t i = 0; i < width_; ++i) d[i] *= gain[i] * scale;
      const float slope = dot_product(d, x, width_) * scale * scale / static_cast<float>(width_);
      for (size_t i = 0; i < width_; ++i) d[i] -= slope * x[i];
    }
  }

  const float* d_output(size_t k, const Rows& block) const {
    return block.memory + (k > 0 && k % 2 == 0 ? d_stream_ : d_hidden_);
  }

  void sum_norm_gradients(size_t k, const Rows& block) {
    float* sums = cleared_sums(block);
    if (!batch_.by_batch && wanted_.chunks == 0) return;
    sum_scale_gradients(scaled(k, block), block.memory + norms_[k].input, d_output(k, block), sums,
                        sums + zeros_.size());
  }

  // The gradient through the batch's mean and variance is zero with running statistics.
  void finish_norm_gradients(Norm& norm) const {
    const float share = batch_.by_batch ? 1 / rows_ : 0;
    for (size_t i = 0; i < norm.width; ++i) {
      norm[kGainGradient][i] = total(0, i) * norm[kInverseDeviation][i];
      norm[kBiasGradient][i] = total(1, i);
      norm[kSlope][i] = norm[kGainGradient][i] * norm[kInverseDeviation][i] * share;
      norm[kOffset][i] = norm[kBiasGradient][i] * share;
    }
  }

  float* norm_backward(size_t k, const Rows& block) {
    scale_backward(scaled(k, block), block.memory + norms_[k].input, d_output(k, block),
                   norms_[k][kSlope], norms_[k][kOffset], spare(0));
    return spare(0);
  }

  // Back to the output of normalisation k - 1.
  void layer_backward(size_t k, const Rows& block) {
    float* d_stream = block.memory + d_stream_;
    float* d_hidden = block.memory + d_hidden_;
    linear_backward(k, block, norm_backward(k, block), k % 2 == 0 ? d_hidden : spare(0), nullptr);
    if (k % 2 == 1) add_rows(block, spare(0), d_stream);
    if (k == 1) linear_backward(0, block, d_stream, d_hidden, nullptr);
  }

  const BlockKernels& kernels_;
  const ResidualShape shape_;
  const size_t width_;
  const AlignedFloats zeros_;
  AlignedFloats head_bias_;
  std::vector<Norm> norms_;
  std::vector<PackedLinear> linears_;  // the embedding, two for each block, and the head
  Offsets gradient_, saved_;
  size_t flat_final_gain_, flat_head_bias_, d_final_gain_, d_head_bias_;
  // Offsets in a block's memory.
  std::vector<size_t> linear_inputs_;
  size_t stream_, d_stream_, d_hidden_, sums_;

  const float* flat_ = nullptr;
  Gradients wanted_;
  Batch batch_{};
  std::vector<Rows> blocks_;
  float rows_ = 0;
  size_t chunks_ = 0;
  AlignedFloats memory_;
  GradientChunks gradients_;
};

}  // namespace

FusedResidual::FusedResidual(const ResidualShape& shape) {
  for (int member = 0; member < shape.members; ++member)
    members_.push_back(std::make_shared<ResidualMember>(shape, member));
}

const FusedMembers& FusedResidual::begin(const Tensor& statistics, NormMode mode,
                                         const Tensor& others) {
  others_ = others.defined() ? others.contiguous() : at::empty({0});
  for (const auto& member : members_) {
    static_cast<ResidualMember&>(*member).begin(
        {floats(statistics), floats(statistics) + statistics.size(1), mode == NormMode::kBatch,
         floats(others_), static_cast<size_t>(others_.size(0))});
  }
  return members_;
}

}  // namespace tandem::algos
