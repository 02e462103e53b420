// Starting a run from the weights of another: `--init-from`.
#pragma once

#include "experiment/session.hpp"

namespace tandem {

// Loads what fits into the session's learner, which has been started. `source` is a run folder or
// a checkpoint. Returns lines that tell the user what was done.
sdk::Texts warm_start(Session& session, const std::string& source);

}  // namespace tandem
