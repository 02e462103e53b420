// The columns of a run's experience, as its learner's plan asks for them.
#pragma once

#include "pipeline/spaces.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem {

// What a column holds. Those from kReward on have one value in each row.
enum class Quantity {
  kObservation,
  kNextObservation,
  kAction,
  kExtra,
  kTeacherAction,
  kInitialHidden,
  kReward,
  kEnd,
  kDiscount
};

struct ColumnSpec {
  std::string name;  // in replay files
  Quantity quantity;
  int width = 1;
  int group = kActorGroup;  // of an observation

  bool is_scalar() const { return quantity >= Quantity::kReward; }
  // It has a row for each environment, rather than for each step.
  bool is_per_env() const { return quantity == Quantity::kInitialHidden; }
  DLDataType dtype() const {
    return quantity == Quantity::kEnd ? sdk::dtype_of<uint8_t>() : sdk::dtype_of<float>();
  }
};

class Schema {
 public:
  // The columns that the learner sees for an observation group; -1 where it sees none.
  struct GroupColumns {
    std::string name;
    int observation = -1, next_observation = -1;
  };

  Schema() = default;
  // The plan names only groups that exist. Groups with the same values share a column.
  Schema(const Spaces& spaces, const TandemPlan& plan);

  // The actor's observations come first.
  const std::vector<ColumnSpec>& columns() const { return columns_; }
  const std::vector<GroupColumns>& groups() const { return groups_; }
  // The column's index, or -1.
  int find(Quantity quantity, int group = kActorGroup) const;
  // The groups that the environments must compute.
  std::vector<int> stored_groups() const;
  // The bytes of one step, over all columns.
  double row_bytes() const;

 private:
  int add_observation(const Spaces& spaces, Quantity quantity, int group);

  std::vector<ColumnSpec> columns_;
  std::vector<GroupColumns> groups_;
};

}  // namespace tandem
