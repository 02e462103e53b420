// The manifest's "pipeline" and "learner" sections, and the share of the cores that follows from
// them. docs/manifest.md explains each.
#pragma once

#include "host/section.hpp"
#include "pipeline/feed.hpp"

namespace tandem {

struct PipelineSettings {
  // `threads` is the budget for collector and learner together, or for the learner alone if it
  // `has_collectors`.
  PipelineSettings(const Section& pipeline, const Section& learner, int threads,
                   const TandemPlan& plan, const Device& device, bool has_collectors);

  int lag;       // the cycles by which the acting policy trails the learner's
  bool overlap;  // false too where the schedule or the budget leaves no room for it
  bool infers_on_device;
  int collector_threads;  // 0: other ranks collect
  int learner_threads;
  ReplayPlace replay;
};

}  // namespace tandem
