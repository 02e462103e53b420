// Left-right reflections of observations and actions, for symmetry augmentation and losses.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include "common/preset_settings.hpp"
#include "common/tensors.hpp"

namespace tandem::algos {

// A signed permutation of the last axis.
class SignedPermutation {
 public:
  SignedPermutation(const sdk::Mirror& mirror, at::Device device)
      : source_(at::tensor(mirror.source, at::kInt).to(device, at::kLong)),
        sign_(at::tensor(mirror.sign, at::kFloat).to(device)) {}

  Tensor operator()(const Tensor& rows) const {
    return rows.gather(-1, source_.expand_as(rows)).mul_(sign_);
  }
  // The rows, followed by their reflections if there is a mirror.
  Tensor append(const Tensor& rows) const {
    return source_.numel() == 0 ? rows : at::cat({rows, (*this)(rows)}, -2);
  }

 private:
  Tensor source_, sign_;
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
