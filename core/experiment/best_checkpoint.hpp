// checkpoints/best.ckpt: the one that scored best in evaluation.
#pragma once

#include "experiment/run_folder.hpp"
#include "experiment/session.hpp"

namespace tandem {

// Refuses a key that the task's evaluation cannot give.
void check_best_settings(Session& session);

// Scores the learner's weights, whose checkpoint was just written, and keeps that if it is the
// best.
void keep_if_best(const Session& session, const RunFolder& folder, int64_t iteration,
                  const StopFlag& stop);

}  // namespace tandem
