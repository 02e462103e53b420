#include "pipeline/schema.hpp"

#include <algorithm>

namespace tandem {

Schema::Schema(const Spaces& spaces, const TandemPlan& plan) {
  using enum Quantity;
  for (int group = 0; group < std::ssize(spaces.groups); ++group) {
    GroupColumns columns{spaces.groups[group].name};
    const auto is_in = [&](TandemValue list) {
      if (plan.names_groups == 0) return group <= kCriticGroup;
      return std::count(list.texts, list.texts + list.count, columns.name) != 0;
    };
    if (group == kActorGroup || is_in(plan.stores)) {
      columns.observation = add_observation(spaces, kObservation, group);
    }
    if (is_in(plan.stores_next)) {
      columns.next_observation = add_observation(spaces, kNextObservation, group);
    }
    groups_.push_back(columns);
  }
  columns_.push_back({"action", kAction, spaces.action});
  columns_.push_back({"extra", kExtra, plan.extra_width});
  if (plan.imitates != 0) columns_.push_back({"teacher_action", kTeacherAction, spaces.action});
  if (plan.hidden_width > 0) {
    columns_.push_back({"initial_hidden", kInitialHidden, plan.hidden_width});
  }
  columns_.insert(columns_.end(), {{"reward", kReward}, {"end", kEnd}, {"discount", kDiscount}});
}

int Schema::add_observation(const Spaces& spaces, Quantity quantity, int group) {
  const int source = spaces.groups[group].source_group;
  if (find(quantity, source) < 0) {
    const std::string prefix = quantity == Quantity::kNextObservation ? "next_" : "";
    columns_.push_back({prefix + stored_group_name(spaces.groups[source].name), quantity,
                        spaces.groups[source].width, source});
  }
  return find(quantity, source);
}

int Schema::find(Quantity quantity, int group) const {
  const auto found = std::find_if(columns_.begin(), columns_.end(), [&](const ColumnSpec& column) {
    return column.quantity == quantity && column.group == group;
  });
  return found == columns_.end() ? -1 : static_cast<int>(found - columns_.begin());
}

std::vector<int> Schema::stored_groups() const {
  std::vector<int> stored;
  for (int group = 0; group < std::ssize(groups_); ++group) {
    if (groups_[group].observation >= 0 || groups_[group].next_observation >= 0) {
      stored.push_back(group);
    }
  }
  return stored;
}

double Schema::row_bytes() const {
  double bytes = 0;
  for (const ColumnSpec& column : columns_) {
    if (!column.is_per_env()) bytes += column.dtype().bits / 8.0 * column.width;
  }
  return bytes;
}

}  // namespace tandem
