#include "pipeline/rollout_message.hpp"

#include <cstring>

#include "host/error.hpp"

namespace tandem {
namespace {

// Calls `sent(bytes, size)` on each run of the slice's rows that a message holds, in order, and
// `implied(bytes, source, size)` on each next observation that it omits.
template <class Sent, class Implied>
void walk(const Columns& rollout, int64_t steps, int64_t envs, const EnvSlice& slice, Sent sent,
          Implied implied) {
  // For a column of next observations, the same group's observations. Otherwise -1.
  const auto own_column = [&](int column) {
    const ColumnSpec& spec = rollout.spec(column);
    if (spec.quantity != Quantity::kNextObservation) return -1;
    return rollout.schema().find(Quantity::kObservation, spec.group);
  };
  for (const int column : rollout.indices()) {
    if (own_column(column) >= 0) continue;
    const size_t size = rollout[column].row_bytes();
    for (int64_t step = 0; step < (rollout.spec(column).is_per_env() ? 1 : steps); ++step) {
      sent(rollout.data<char>(column) + (step * envs + slice.first) * size, slice.count * size);
    }
  }
  const uint8_t* ends = rollout.data<uint8_t>(Quantity::kEnd);
  for (const int column : rollout.indices()) {
    if (own_column(column) < 0) continue;
    const size_t size = rollout[column].row_bytes();
    char* next = rollout.data<char>(column);
    const char* own = rollout.data<char>(own_column(column));
    for (int64_t step = 0; step < steps; ++step) {
      const int64_t first = step * envs + slice.first;
      for (int64_t row = first; row < first + slice.count; ++row) {
        if (step + 1 < steps && ends[row] == TANDEM_END_NONE) {
          implied(next + row * size, own + (row + envs) * size, size);
        } else {
          sent(next + row * size, size);
        }
      }
    }
  }
}

}  // namespace

std::string pack_rollout(const Columns& rollout, int64_t steps, int64_t envs) {
  std::string bytes;
  walk(
      rollout, steps, envs, {0, 0, static_cast<int>(envs)},
      [&](const char* rows, size_t size) { bytes.append(rows, size); },
      [](const char* /*row*/, const char* /*source*/, size_t /*size*/) {});
  return bytes;
}

void unpack_rollout(std::string_view bytes, const Columns& rollout, int64_t steps, int64_t envs,
                    const EnvSlice& slice) {
  const auto take = [&](char* rows, size_t size) {
    if (size > bytes.size()) throw failure("rank {} sent too short a rollout", slice.rank);
    bytes.remove_prefix(bytes.copy(rows, size));
  };
  walk(rollout, steps, envs, slice, take,
       [](char* row, const char* source, size_t size) { std::memcpy(row, source, size); });
  if (!bytes.empty()) throw failure("rank {} sent too long a rollout", slice.rank);
}

}  // namespace tandem
