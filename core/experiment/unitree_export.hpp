// A policy as unitree_rl_lab's controller reads it.
#pragma once

#include "experiment/session.hpp"

namespace tandem {

// Writes params/deploy.yaml and exported/policy.onnx. If that controller cannot run the policy, it
// writes nothing, and the error names `origin` and the reason.
void export_for_unitree(const Session& session, const std::string& origin, const fs::path& folder);

}  // namespace tandem
