// report.html: one page of a run's curves, with no script and nothing to fetch.
#pragma once

#include "experiment/run_folder.hpp"

namespace tandem {

// Writes it from the folder's manifest and metrics.
void write_report(const RunFolder& folder);

}  // namespace tandem
