// Left-right reflections of observations and actions, for symmetry augmentation and losses.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/where.h>

#include <span>

#include "common/preset_settings.hpp"
#include "cpu/cpu_work.hpp"

namespace tandem::algos {

// A signed permutation of the last axis, which is its own inverse.
class SignedPermutation {
 public:
  SignedPermutation(const sdk::Mirror& mirror, at::Device device)
      : source_(at::tensor(mirror.source, at::kInt).to(device, at::kLong)),
        sign_(at::tensor(mirror.sign, at::kFloat).to(device)) {
    for (int32_t i = 0; i < std::ssize(mirror.source); ++i) {
      if (i <= mirror.source[i]) pairs_.emplace_back(i, mirror.source[i]);
    }
  }

  Tensor operator()(const Tensor& rows) const {
    return rows.gather(-1, source_.expand_as(rows)).mul_(sign_);
  }
  bool empty() const { return source_.numel() == 0; }
  // In place on a vector, x = (x + P x) / 2, which the permutation leaves unchanged.
  void symmetrize(const Tensor& x) const {
    if (!x.is_cpu()) {
      x.add_((*this)(x)).mul_(0.5);
      return;
    }
    auto* value = x.data_ptr<float>();
    const auto* sign = sign_.data_ptr<float>();
    parallel_pieces(pairs_.size(), [&](size_t first, size_t count) {
      for (const auto& [i, image] : std::span(pairs_).subspan(first, count)) {
        value[i] = (value[i] + sign[i] * value[image]) / 2;
        value[image] = sign[i] * value[i];
      }
    });
  }
  // In place, replaces the later of each pair by the image of the earlier, which keeps the
  // variance.
  void tie(const Tensor& x) const {
    x.copy_(at::where(source_ < at::arange(source_.numel(), source_.options()), (*this)(x), x));
    symmetrize(x);
  }
  // The rows, followed by their reflections if there is a mirror.
  Tensor append(const Tensor& rows) const {
    return empty() ? rows : at::cat({rows, (*this)(rows)}, -2);
  }

 private:
  Tensor source_, sign_;
  std::vector<std::pair<int32_t, int32_t>> pairs_;
};

struct Mirrors {
  Mirrors(const TaskMirrors& task, at::Device device)
      : enabled(!task.action.empty()),
        observation(task.observation, device),
        critic_observation(task.critic_observation, device),
        action(task.action, device) {}

  bool enabled;
  SignedPermutation observation, critic_observation, action;
};

}  // namespace tandem::algos
