// An export as a policy to score or show. It may have been trained elsewhere.
#pragma once

#include "experiment/trained_policy.hpp"

namespace tandem {

// Whether `path` is an export's folder, or one of its two files.
bool is_export(const fs::path& path);

std::unique_ptr<TrainedPolicy> open_export(const fs::path& path, const std::vector<Layer>& flags);

}  // namespace tandem
