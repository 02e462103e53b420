// Rows of experience, a tensor for each column, in memory that the accelerator allocated.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "pipeline/device.hpp"
#include "pipeline/schema.hpp"

namespace tandem {

// Selects some of a schema's columns.
using ColumnFilter = bool (*)(const ColumnSpec&);
inline bool all_columns(const ColumnSpec& /*column*/) { return true; }
inline bool vector_columns(const ColumnSpec& column) { return !column.is_scalar(); }
inline bool scalar_columns(const ColumnSpec& column) { return column.is_scalar(); }
inline bool rollout_columns(const ColumnSpec& column) {
  return column.quantity != Quantity::kDiscount;
}

class Columns {
 public:
  // `schema` outlives this. A column with a row for each environment gets `envs` rows.
  Columns(const Device& device, TandemMemory memory, const Schema& schema, ColumnFilter filter,
          int64_t rows, int64_t envs = 0);

  const Schema& schema() const { return schema_; }
  // The indices, in the schema, of the columns that this has.
  const std::vector<int>& indices() const { return indices_; }
  const ColumnSpec& spec(int column) const { return schema_.columns()[column]; }

  // [rows] or [rows, width]
  const Buffer& operator[](int column) const { return *buffers_[column]; }
  const Buffer& operator[](Quantity quantity) const { return (*this)[schema_.find(quantity)]; }
  // For columns in host memory. Null if the schema has no such column.
  template <class Element = float>
  Element* data(int column) const {
    return column < 0 ? nullptr : sdk::elements<Element>((*this)[column].tensor());
  }
  template <class Element = float>
  Element* data(Quantity quantity, int group = kActorGroup) const {
    return data<Element>(schema_.find(quantity, group));
  }

  // Copies the first `rows` of each column that this has.
  void copy_to(const Columns& other, int64_t rows, TandemStream* stream) const;
  // The first rows as [outer, inner]. It is valid until the next call.
  const TandemExperience& view(int64_t outer, int64_t inner);

 private:
  // Empty if this lacks the column.
  DLTensor view_of(int column, int64_t outer, int64_t inner);

  const Device& device_;
  const Schema& schema_;
  std::vector<int> indices_;
  std::deque<std::optional<Buffer>> buffers_;
  std::vector<std::array<int64_t, 3>> view_shapes_;
  std::vector<TandemGroupTensors> group_views_;
  TandemExperience view_{};
};

}  // namespace tandem
