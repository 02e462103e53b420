#include "pipeline/columns.hpp"

namespace tandem {
namespace {

using Experience = TandemExperience;

// By Column.
constexpr std::array kMembers{&Experience::observation,      &Experience::critic_observation,
                              &Experience::action,           &Experience::extra,
                              &Experience::next_observation, &Experience::next_critic_observation,
                              &Experience::reward,           &Experience::end,
                              &Experience::discount};

}  // namespace

double RowWidths::bytes() const {
  return sizeof(float) * (2.0 * observation + 2.0 * critic_observation + action + extra + 2) + 1;
}

Columns::Columns(const Device& device, TandemMemory memory, const RowWidths& widths, int64_t rows,
                 ColumnRange range)
    : device_(device), range_(range) {
  const std::array vector_widths{widths.observation, widths.critic_observation,
                                 widths.action,      widths.extra,
                                 widths.observation, widths.critic_observation};
  for (int column = range.first; column < range.end; ++column) {
    std::vector<int64_t> shape{rows};
    if (column < kVectorColumns.end) shape.push_back(vector_widths[column]);
    const DLDataType dtype = column == kEnd ? sdk::dtype_of<uint8_t>() : sdk::dtype_of<float>();
    buffers_[column].emplace(device, memory, dtype, shape);
  }
}

void Columns::copy_to(const Columns& other, int64_t rows, TandemStream* stream) const {
  for (int column = range_.first; column < range_.end; ++column) {
    device_.copy(stream, *(*this)[column].rows(0, rows), *other[column].rows(0, rows));
  }
}

const TandemExperience& Columns::view(int64_t outer, int64_t inner) {
  for (int column = range_.first; column < range_.end; ++column) {
    DLTensor tensor = buffers_[column]->tensor();
    view_shapes_[column] = {outer, inner, tensor.shape[tensor.ndim - 1]};
    tensor.shape = view_shapes_[column].data();
    tensor.ndim += 1;
    view_.*kMembers[column] = tensor;
  }
  return view_;
}

}  // namespace tandem
