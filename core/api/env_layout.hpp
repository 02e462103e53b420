// TandemEnvInfo's `layout`.
#pragma once

#include "env/task.hpp"

namespace tandem::api {

// It adds the frames and contacts that `watch` lists to those that the task's batch reports.
Json watch_and_describe(Task& task, const Section& watch);

}  // namespace tandem::api
