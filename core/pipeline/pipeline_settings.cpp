#include "pipeline/pipeline_settings.hpp"

#include <algorithm>

#include "env/shards.hpp"
#include "host/machine.hpp"

namespace tandem {
namespace {

constexpr int kMostLag = 16;
// Not measured: the products of a default update are small, and should gain little from more.
constexpr int kMostDefaultLearnerThreads = 8;

}  // namespace

PipelineSettings::PipelineSettings(const Section& pipeline, const Section& learner, int threads,
                                   const TandemPlan& plan, const Device& device)
    : lag(pipeline.integer("lag", 1, {0, kMostLag})), overlap(pipeline.flag("overlap", true)) {
  if (plan.schedule == TANDEM_SCHEDULE_ON_POLICY) lag = 0;
  if (lag == 0) overlap = false;

  const std::string place = pipeline.text("replay", "auto", {"auto", "device", "host"});
  replay = place == "auto"     ? ReplayPlace::kAuto
           : place == "device" ? ReplayPlace::kDevice
                               : ReplayPlace::kHost;

  const int cores = std::min(threads, available_cores());
  const int share = !device.shares_host_memory() ? 1 : overlap ? cores / 2 : cores;
  learner_threads = learner.integer("threads", std::clamp(share, 1, kMostDefaultLearnerThreads),
                                    {1, Shards::kMostThreads});
  collector_threads = pipeline.integer("collector_threads", 0, {0, Shards::kMostThreads});
  if (collector_threads == 0) {
    if (device.shares_host_memory() && learner_threads >= threads) overlap = false;
    collector_threads = overlap ? std::max(threads - learner_threads, 1) : threads;
  }
  pipeline.finish();
  learner.finish();
}

}  // namespace tandem
