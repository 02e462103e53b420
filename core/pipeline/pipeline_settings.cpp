#include "pipeline/pipeline_settings.hpp"

#include <algorithm>

#include "env/shards.hpp"
#include "host/machine.hpp"

namespace tandem {
namespace {

constexpr int kMaxLag = 16;
// An estimate: a default update's matrix products are too small to gain much from more threads.
constexpr int kMaxDefaultLearnerThreads = 8;

}  // namespace

PipelineSettings::PipelineSettings(const Section& pipeline, const Section& learner, int threads,
                                   const TandemPlan& plan, const Device& device,
                                   bool has_collectors)
    : lag(pipeline.integer("lag", 1, {0, kMaxLag})), overlap(pipeline.flag("overlap", true)) {
  if (plan.schedule == TANDEM_SCHEDULE_ON_POLICY) lag = 0;
  infers_on_device = pipeline.text("inference", "cpu", {"cpu", "device"}) == "device" &&
                     !device.shares_host_memory() && !has_collectors;
  if (infers_on_device && plan.inference_width < 1) {
    pipeline.reject("inference", "this algorithm acts only on the CPU; write \"cpu\"");
  }
  if (lag == 0 || (infers_on_device && device.needs_one_thread())) overlap = false;

  const std::string place = pipeline.text("replay", "auto", {"auto", "device", "host"});
  replay = place == "auto"     ? ReplayPlace::kAuto
           : place == "device" ? ReplayPlace::kDevice
                               : ReplayPlace::kHost;

  // On a GPU the manifest keeps 0 (automatic), so that a resume on the CPU chooses its own count.
  learner_threads = learner.integer("threads", 0, {0, Shards::kMaxThreads});
  if (device.shares_host_memory()) {
    // Learning from replay takes several times as long as collecting.
    const int cores = std::min(threads, available_cores());
    const int collecting =
        plan.schedule == TANDEM_SCHEDULE_OFF_POLICY ? cores / 4 : (cores + 1) / 2;
    const int share = cores - (overlap && !has_collectors ? collecting : 0);
    if (learner_threads == 0) learner_threads = std::clamp(share, 1, kMaxDefaultLearnerThreads);
    learner.set_resolved("threads", learner_threads);
  } else {
    learner_threads = 1;
  }
  collector_threads = pipeline.integer("collector_threads", 0, {0, Shards::kMaxThreads});
  if (has_collectors) {
    collector_threads = 0;
  } else if (collector_threads == 0) {
    if (device.shares_host_memory() && learner_threads >= threads) overlap = false;
    collector_threads = overlap ? std::max(threads - learner_threads, 1) : threads;
  }
  pipeline.finish();
  learner.finish();
}

}  // namespace tandem
