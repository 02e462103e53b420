#include "pipeline/columns.hpp"

namespace tandem {

Columns::Columns(const Device& device, TandemMemory memory, const Schema& schema,
                 ColumnFilter filter, int64_t rows, int64_t envs)
    : device_(device),
      schema_(schema),
      buffers_(schema.columns().size()),
      view_shapes_(schema.columns().size()) {
  for (int column = 0; column < std::ssize(buffers_); ++column) {
    if (!filter(spec(column))) continue;
    std::vector<int64_t> shape{spec(column).is_per_env() ? envs : rows};
    if (!spec(column).is_scalar()) shape.push_back(spec(column).width);
    buffers_[column].emplace(device, memory, spec(column).dtype(), shape);
    indices_.push_back(column);
  }
}

void Columns::copy_to(const Columns& other, int64_t rows, TandemStream* stream) const {
  for (const int column : indices_) {
    const Buffer& from = (*this)[column];
    const int64_t count = spec(column).is_per_env() ? from.tensor().shape[0] : rows;
    device_.copy(stream, *from.rows(0, count), *other[column].rows(0, count));
  }
}

DLTensor Columns::view_of(int column, int64_t outer, int64_t inner) {
  if (column < 0 || !buffers_[column]) return {};
  DLTensor tensor = (*this)[column].tensor();
  if (spec(column).is_per_env()) return tensor;
  view_shapes_[column] = {outer, inner, spec(column).width};
  tensor.shape = view_shapes_[column].data();
  tensor.ndim += 1;
  return tensor;
}

const TandemExperience& Columns::view(int64_t outer, int64_t inner) {
  group_views_.clear();
  for (const auto& [name, observation, next] : schema_.groups()) {
    group_views_.push_back(
        {name.c_str(), view_of(observation, outer, inner), view_of(next, outer, inner)});
  }
  using enum Quantity;
  const auto of = [&](Quantity quantity) { return view_of(schema_.find(quantity), outer, inner); };
  view_ = {.struct_size = sizeof(TandemExperience),
           .observation = group_views_[kActorGroup].observation,
           .critic_observation = group_views_[kCriticGroup].observation,
           .action = of(kAction),
           .extra = of(kExtra),
           .reward = of(kReward),
           .end = of(kEnd),
           .next_observation = group_views_[kActorGroup].next_observation,
           .next_critic_observation = group_views_[kCriticGroup].next_observation,
           .discount = of(kDiscount),
           .group_count = group_views_.size(),
           .groups = group_views_.data(),
           .initial_hidden = of(kInitialHidden),
           .teacher_action = of(kTeacherAction)};
  return view_;
}

}  // namespace tandem
