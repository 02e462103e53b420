#include "on_policy/minibatches.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

namespace tandem::algos {

std::vector<Tensor*> Rows::columns() {
  std::vector all{&observation,
                  &critic_observation,
                  &action,
                  &old_mean,
                  &old_log_prob,
                  &old_value,
                  &advantage,
                  &target,
                  &mirrored_observation,
                  &mirrored_critic_observation,
                  &mirrored_action};
  for (auto& [name, column] : named) all.push_back(&column);
  std::erase_if(all, [](const Tensor* column) { return !column->defined(); });
  return all;
}

Rows Rows::map(const std::function<Tensor(const Tensor&)>& change) const {
  Rows changed = *this;
  for (Tensor* column : changed.columns()) *column = change(*column);
  return changed;
}

std::vector<Tensor*> Minibatch::tensors() {
  std::vector<Tensor*> all = rows.columns();
  if (sequences.observation.defined()) {
    all.insert(all.end(), {&sequences.observation, &sequences.initial_hidden, &sequences.continues,
                           &sequences.loss_steps});
  }
  return all;
}

Tensor shuffled(const Tensor& indices, sdk::Random random) {
  Tensor order = indices.clone();
  auto* index = order.data_ptr<int64_t>();
  for (int64_t i = order.size(0) - 1; i > 0; --i) std::swap(index[i], index[random.below(i + 1)]);
  return order;
}

std::vector<Minibatch> split_rows(const Rows& rows, int count) {
  const int64_t all = rows.action.size(0);
  std::vector<Minibatch> minibatches(count);
  for (int64_t i = 0; i < count; ++i) {
    minibatches[i].rows = rows.map([&](const Tensor& column) {
      return column.slice(0, i * all / count, (i + 1) * all / count);
    });
  }
  return minibatches;
}

SequenceSplit::SequenceSplit(const Tensor& end, const Tensor& envs, int count)
    : envs_(end.size(1)) {
  for (const Tensor& some : envs.tensor_split(count)) {
    const Tensor is_valid = end.index_select(1, some).flatten() != int{TANDEM_END_DIVERGED};
    parts_.push_back({some, is_valid.nonzero().flatten()});
    if (parts_.back().valid.numel() == 0) throw too_few_steps();
  }
}

Tensor SequenceSplit::steps() const {
  std::vector<Tensor> steps;
  for (const auto& [envs, valid] : parts_) {
    const int64_t width = envs.size(0);
    steps.push_back(valid.floor_divide(width) * envs_ +
                    envs.index_select(0, valid.remainder(width)));
  }
  return at::cat(steps);
}

std::vector<Minibatch> SequenceSplit::split(const Rows& rows, const Sequences& all) const {
  const at::Device device = all.observation.device();
  const bool has_images = all.observation.size(1) > envs_;
  std::vector<Minibatch> minibatches;
  int64_t first = 0;
  for (const auto& [envs, valid] : parts_) {
    const int64_t width = envs.size(0);
    const int64_t count = valid.size(0);
    Tensor sequences = envs;
    Tensor loss_steps = valid;
    if (has_images) {
      sequences = at::cat({envs, envs + envs_});
      loss_steps = valid + valid.floor_divide(width) * width;  // t w + n becomes t 2w + n
      loss_steps = at::cat({loss_steps, loss_steps + width});
    }
    sequences = sequences.to(device);
    minibatches.push_back(
        {rows.map([&](const Tensor& column) { return column.narrow(0, first, count); }),
         {all.observation.index_select(1, sequences), all.initial_hidden.index_select(0, sequences),
          all.continues.index_select(1, sequences), loss_steps.to(device)}});
    first += count;
  }
  return minibatches;
}

sdk::Error too_few_steps() {
  return {TANDEM_FAILED, "too few steps are left to learn from; the rest diverged"};
}

}  // namespace tandem::algos
