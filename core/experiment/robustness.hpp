// How far the robot may differ from its model before a policy fails.
#pragma once

#include <functional>

#include "experiment/trained_policy.hpp"

namespace tandem {

// Opens the policy again, with further settings.
using PolicyOpener = std::function<std::unique_ptr<TrainedPolicy>(const std::vector<Layer>&)>;

// The scores with no randomisation ("nominal"), with one flaw at a time ("sweeps"), and in another
// engine ("second_engine"); and the nominal load on each motor ("motors"). `flags` are the user's.
Json robustness(const TrainedPolicy& policy, const std::vector<Layer>& flags,
                const PolicyOpener& open, int envs, const StopFlag& stop);

}  // namespace tandem
