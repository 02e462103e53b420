// Host and device buffers for the rows that one update takes from replay.
#pragma once

#include "pipeline/columns.hpp"

namespace tandem {

struct BatchBuffers {
  BatchBuffers(const Device& device, const Schema& schema, int64_t rows, bool replay_on_device)
      : on_host(device, TANDEM_MEMORY_HOST, schema, replay_on_device ? scalar_columns : all_columns,
                rows),
        sources(device, TANDEM_MEMORY_HOST, sdk::dtype_of<int64_t>(), {2 * rows}) {
    if (device.shares_host_memory()) return;
    on_device.emplace(device, TANDEM_MEMORY_DEVICE, schema, all_columns, rows);
    if (!replay_on_device) return;
    sources_on_device.emplace(device, TANDEM_MEMORY_DEVICE, sdk::dtype_of<int64_t>(),
                              std::vector{2 * rows});
  }

  Columns& for_learner() { return on_device ? *on_device : on_host; }

  Columns on_host;
  std::optional<Columns> on_device;
  // The replay index of each row's first step, then of each row's last step (for n-step returns).
  Buffer sources;
  std::optional<Buffer> sources_on_device;
};

}  // namespace tandem
