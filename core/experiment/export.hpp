// The two files that a robot's controller needs.
#pragma once

#include "experiment/session.hpp"

namespace tandem {

// The content of policy.json.
Json describe_policy(const Task& task);

// Writes policy.onnx and policy.json from the learner's present weights.
void export_policy(const Session& session, const std::filesystem::path& folder);

}  // namespace tandem
