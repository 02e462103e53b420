// Rows of experience, a tensor for each column, in memory that the accelerator allocated.
#pragma once

#include <array>
#include <optional>

#include "pipeline/device.hpp"

namespace tandem {

enum Column {
  kObservation,
  kCriticObservation,
  kAction,
  kExtra,
  kNextObservation,
  kNextCriticObservation,
  kReward,
  kEnd,
  kDiscount,
  kColumnCount
};

// Columns `first` to `end` - 1.
struct ColumnRange {
  int first, end;
};
inline constexpr ColumnRange kVectorColumns{kObservation, kReward};
inline constexpr ColumnRange kScalarColumns{kReward, kColumnCount};
inline constexpr ColumnRange kStepColumns{kObservation, kDiscount};
inline constexpr ColumnRange kAllColumns{kObservation, kColumnCount};

struct RowWidths {
  int observation, critic_observation, action, extra;

  // Of a row with every column.
  double bytes() const;
};

class Columns {
 public:
  Columns(const Device& device, TandemMemory memory, const RowWidths& widths, int64_t rows,
          ColumnRange range);

  // [rows] or [rows, width]
  const Buffer& operator[](int column) const { return *buffers_[column]; }
  // For columns in host memory.
  template <class Element = float>
  Element* data(Column column) const {
    return sdk::elements<Element>((*this)[column].tensor());
  }

  // The first rows of each column that this has.
  void copy_to(const Columns& other, int64_t rows, TandemStream* stream) const;
  // The first rows as [outer, inner]. It is valid until the next call.
  const TandemExperience& view(int64_t outer, int64_t inner);

 private:
  const Device& device_;
  ColumnRange range_;
  std::array<std::optional<Buffer>, kColumnCount> buffers_;
  std::array<std::array<int64_t, 3>, kColumnCount> view_shapes_{};
  TandemExperience view_ = sdk::sized<TandemExperience>();
};

}  // namespace tandem
