#include "common/adam.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/addcmul.h>
#include <ATen/ops/hypot.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include "common/mirrors.hpp"
#include "common/orthogonalize.hpp"
#include "cpu/cpu_work.hpp"
#include "cpu/update_kernels.hpp"

namespace tandem::algos {
namespace {

constexpr double kBeta1 = 0.9, kAdamEpsilon = 1e-8, kClipEpsilon = 1e-6;

double muon_scale(int64_t rows, int64_t columns) {
  return 0.4 * std::sqrt(std::max(rows, columns));
}

Tensor norm_of(const Tensor& gradient) {
  if (!is_cpu_float(gradient)) return gradient.norm();
  return at::scalar_tensor(
      std::sqrt(dot_product(floats(gradient), floats(gradient), gradient.numel())));
}

}  // namespace

Adam::Adam(Tensor parameters, AdamOptions options)
    : parameters_(std::move(parameters)),
      first_moment_(at::zeros_like(parameters_)),
      second_moment_(at::zeros_like(parameters_)),
      steps_(at::zeros({}, first_moment_.options())),
      options_(options) {
  cut_segments({});
}

Adam::Adam(const Parameters& parameters, AdamOptions options) : Adam(parameters.flat(), options) {
  if (options.muon) cut_segments(parameters.hidden_matrices());
}

void Adam::cut_segments(const std::vector<Tensor>& matrices) {
  constexpr int64_t kLongest = 8192;
  segments_.clear();
  int64_t first = 0;
  const auto cut_until = [&](int64_t end) {
    for (; first < end; first += segments_.back().size)
      segments_.push_back({first, std::min(kLongest, end - first), 0});
  };
  for (const Tensor& matrix : matrices) {
    cut_until(matrix.storage_offset());
    segments_.push_back({first, matrix.numel(), matrix.size(0)});
    first += matrix.numel();
  }
  cut_until(parameters_.numel());
}

void Adam::step(std::initializer_list<Adam*> optimizers, const Tensor& rate, double max_norm,
                Clipping clipping) {
  const at::NoGradGuard no_gradients;
  std::vector<Tensor> norms;
  for (const Adam* adam : optimizers) {
    if (adam->mirror_ != nullptr) adam->mirror_->symmetrize(adam->gradient());
    norms.push_back(max_norm > 0 ? norm_of(adam->gradient()) : Tensor());
  }
  if (max_norm > 0 && clipping == Clipping::kJointly) {
    for (size_t i = 1; i < norms.size(); ++i) norms[0] = at::hypot(norms[0], norms[i]);
    std::fill(norms.begin() + 1, norms.end(), norms[0]);
  }

  std::vector<std::tuple<const Adam*, Segment, float>> tasks;
  const Tensor* norm = norms.data();
  for (Adam* adam : optimizers) {
    if (is_cpu_float(adam->parameters_) && adam->parameters_.is_contiguous()) {
      *floats(adam->steps_) += 1;
      for (const Segment& segment : adam->segments_)
        tasks.emplace_back(adam, segment, max_norm > 0 ? *floats(*norm) : 0);
    } else {
      adam->step_with_torch(rate, *norm, max_norm);
    }
    ++norm;
  }
  const float cpu_rate = tasks.empty() ? 0 : *floats(rate.to(at::kFloat));
  parallel_for(tasks.size(), [&](size_t task) {
    const auto& [adam, segment, own_norm] = tasks[task];
    adam->step_on_cpu(segment, cpu_rate, own_norm, max_norm);
  });

  for (Adam* adam : optimizers) {
    adam->parameters_.mutable_grad() = Tensor();
    // Against rounding errors.
    if (adam->mirror_ != nullptr) adam->mirror_->symmetrize(adam->parameters_.detach());
  }
}

void Adam::step_with_torch(const Tensor& rate, const Tensor& norm, double max_norm) {
  if (max_norm > 0) gradient().mul_((max_norm / (norm + kClipEpsilon)).clamp_max_(1));
  const Tensor before = options_.muon ? parameters_.clone() : Tensor();
  steps_ += 1;
  at::_fused_adamw_({parameters_}, {gradient()}, {first_moment_}, {second_moment_}, {}, {steps_},
                    rate, kBeta1, options_.beta2, options_.weight_decay, kAdamEpsilon,
                    /*amsgrad=*/false, /*maximize=*/false);
  for (const Segment& segment : segments_) {
    if (segment.rows == 0) continue;
    const auto part = [&](const Tensor& flat) {
      return flat.narrow(0, segment.first, segment.size).view({segment.rows, -1});
    };
    Tensor matrix = part(parameters_.detach());
    at::addcmul_out(matrix, part(before).addcmul(part(before), rate, -options_.weight_decay),
                    orthogonalize(part(gradient()).lerp(part(first_moment_), kBeta1)), rate,
                    -muon_scale(segment.rows, matrix.size(1)));
  }
}

void Adam::step_on_cpu(const Segment& segment, float rate, float norm, double max_norm) const {
  const double steps = *floats(steps_);
  const AdamFactors factors{
      .gradient_scale =
          max_norm > 0 ? static_cast<float>(std::min(max_norm / (norm + kClipEpsilon), 1.0)) : 1,
      .beta1 = kBeta1,
      .beta2 = static_cast<float>(options_.beta2),
      .decay = static_cast<float>(1 - rate * options_.weight_decay),
      .step = segment.rows > 0 ? 0 : static_cast<float>(rate / (1 - std::pow(kBeta1, steps))),
      .root_correction = static_cast<float>(1 / std::sqrt(1 - std::pow(options_.beta2, steps))),
      .epsilon = kAdamEpsilon};
  float* direction = floats(gradient()) + segment.first;
  float* momentum = floats(first_moment_) + segment.first;
  float* weights = floats(parameters_) + segment.first;
  adam_step(factors, segment.size, direction, momentum, floats(second_moment_) + segment.first,
            weights);
  if (segment.rows == 0) return;

  const int64_t columns = segment.size / segment.rows;
  const float share = (1 - factors.beta1) * factors.gradient_scale;
  for (int64_t i = 0; i < segment.size; ++i)
    direction[i] = share * direction[i] + factors.beta1 * momentum[i];
  orthogonalize_on_cpu(direction, segment.rows, columns, options_.rounds_products);
  const auto length = static_cast<float>(rate * muon_scale(segment.rows, columns));
  for (int64_t i = 0; i < segment.size; ++i) weights[i] -= length * direction[i];
}

void Adam::list(const std::string& name, NamedTensors& tensors) const {
  tensors.emplace_back(name + "/adam/first_moment", first_moment_);
  tensors.emplace_back(name + "/adam/second_moment", second_moment_);
  tensors.emplace_back(name + "/adam/steps", steps_);
}

}  // namespace tandem::algos
