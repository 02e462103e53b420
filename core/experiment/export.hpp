// The two files that a robot's controller needs.
#pragma once

#include "experiment/run_folder.hpp"
#include "experiment/session.hpp"

namespace tandem {

inline constexpr int kNewestPolicyFormat = 3;

// The content of policy.json.
Json describe_policy(const Task& task);

// Writes policy.onnx and policy.json from the learner's present weights, which are those of `run`
// after `iteration`.
void export_policy(const Session& session, const RunFolder& run, int64_t iteration,
                   const fs::path& folder);

}  // namespace tandem
