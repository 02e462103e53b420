// A run's own copies of the files that its task names. docs/runs.md gives their layout.
#pragma once

#include "experiment/run_config.hpp"
#include "host/archive.hpp"

namespace tandem {

// Copies into the run each file that the task read, unless the run has it already.
void store_run_files(const RunConfig& config, const std::filesystem::path& run);

// The run's copies, after checking them. An earlier release's run has none.
FileCopies open_run_files(const std::filesystem::path& run);

// For the ranks that cannot read the run's folder.
Archive pack_run_files(const std::filesystem::path& run);
void unpack_run_files(const Archive& files, const std::filesystem::path& run);

}  // namespace tandem
