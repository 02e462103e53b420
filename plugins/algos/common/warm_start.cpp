#include "common/warm_start.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/tensor.h>

#include <numeric>
#include <span>

namespace tandem::algos {
namespace {

using Shape = std::vector<int64_t>;

// For each of the `stored` columns of a tensor, its column now. Empty if they cannot be placed.
Shape place_columns(const NamedTensor& target, int64_t stored,
                    std::span<const int32_t> stored_column) {
  const int64_t width = target.tensor.size(-1);
  Shape places;
  if (target.growth.columns == Growth::kInputs) {
    for (int64_t column = 0; column < width; ++column) {
      if (column >= std::ssize(stored_column) || stored_column[column] >= 0)
        places.push_back(column);
    }
  } else if (stored == width || (stored < width && target.growth.columns == Growth::kUnits)) {
    places.resize(stored);
    std::iota(places.begin(), places.end(), 0);
  }
  return std::ssize(places) == stored ? places : Shape{};
}

// Returns whether the tensor gained hidden units. A plain load refuses what cannot grow.
bool load_grown(const NamedTensor& target, const TandemArchive& archive,
                std::span<const int32_t> stored_column) {
  const auto& [name, tensor, growth] = target;
  const Shape stored = stored_shape(archive, name).value_or(Shape{});
  Shape shape = tensor.sizes().vec();
  Shape places;
  if (!stored.empty() && stored.size() == shape.size()) {
    places = place_columns(target, stored.back(), stored_column);
    shape.back() = stored.back();
    if (growth.gains_rows) shape.front() = std::min(shape.front(), stored.front());
  }
  if (stored.empty() && growth.columns == Growth::kInputs) {
    // One stored value stands for all the stored inputs.
    const Tensor fresh = tensor.clone();
    load_tensors({target}, archive);
    for (int64_t i = 0; i < std::ssize(stored_column); ++i) {
      if (stored_column[i] < 0) tensor[i].copy_(fresh[i]);
    }
    return false;
  }
  if (places.empty() || shape != stored) {
    load_tensors({target}, archive);
    return false;
  }
  const Tensor values = at::empty(stored, tensor.scalar_type());
  load_tensors({{name, values}}, archive);
  const Tensor grown = tensor.cpu().clone();
  const Tensor old_rows = growth.gains_rows ? grown.slice(0, 0, stored.front()) : grown;
  if (growth.is_weight) old_rows.zero_();
  old_rows.index_copy_(-1, at::tensor(places, at::kLong), values);
  tensor.copy_(grown);
  return growth.gains_rows && tensor.size(0) > stored.front();
}

}  // namespace

void warm_start_tensors(const NamedTensors& policy, const NamedTensors& weights, int inputs,
                        const TandemWarmStartArgs& args) {
  const TandemArchive& archive = *args.archive;
  bool widened = false;
  for (const NamedTensor& tensor : policy) {
    widened |= load_grown(tensor, archive, {args.stored_column, static_cast<size_t>(inputs)});
  }
  if (widened)
    args.note(args.context,
              "The actor has new hidden units, whose outgoing weights start at zero.");

  NamedTensors critic = weights;
  std::erase_if(critic, [&](const NamedTensor& one) {
    return std::any_of(policy.begin(), policy.end(),
                       [&](const NamedTensor& other) { return other.name == one.name; });
  });
  if (critic.empty()) return;
  const auto fits = [&](const NamedTensor& one) {
    const std::optional<Shape> stored = stored_shape(archive, one.name);
    return stored && (*stored == one.tensor.sizes().vec() ||
                      (stored->empty() && one.growth.columns == Growth::kInputs));
  };
  if (args.same_critic_inputs == 0) {
    args.note(args.context, "The critic's inputs differ, so it starts anew.");
  } else if (!std::all_of(critic.begin(), critic.end(), fits)) {
    args.note(args.context, "That run has no critic of this shape, so the critic starts anew.");
  } else {
    load_tensors(critic, archive);
    args.note(args.context, "The critic is loaded too.");
  }
}

}  // namespace tandem::algos
