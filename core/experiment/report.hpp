// report.html: a run's curves, and traces of its policy.
#pragma once

#include "experiment/trained_policy.hpp"

namespace tandem {

// The curves come from the folder's metrics.
void write_report(const RunFolder& folder, const TrainedPolicy& policy);

}  // namespace tandem
