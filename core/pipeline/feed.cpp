#include "pipeline/feed.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tandem {
namespace {

// The learner's own figure is an estimate, and allocators round up.
constexpr double kUsableDeviceShare = 0.8;

}  // namespace

FeedLayout::FeedLayout(const Device& device, const TandemPlan& plan, const Schema& schema, int lag,
                       ReplayPlace place)
    : plan(plan),
      schema(schema),
      slots(lag + 1),
      learner_reads_rollouts(plan.observes != 0 || plan.schedule == TANDEM_SCHEDULE_ON_POLICY) {
  const auto bytes = [&](int64_t rows) { return static_cast<double>(rows) * schema.row_bytes(); };
  double replay_bytes = 0;
  if (plan.schedule != TANDEM_SCHEDULE_ON_POLICY) {
    const bool is_off_policy = plan.schedule == TANDEM_SCHEDULE_OFF_POLICY;
    batch_rows = is_off_policy ? int64_t{plan.batches} * plan.batch_rows
                               : plan.staged_rollouts * rollout_rows();
    // Spare rows keep the last iteration's replay intact, in case the next one is abandoned.
    replay = {.envs = plan.envs,
              .steps = plan.steps,
              .capacity = is_off_policy ? int64_t{plan.replay_steps} * plan.envs : batch_rows,
              .spare = (plan.cycles + lag + 1) * rollout_rows(),
              .on_device = false};
    replay_bytes = bytes(replay.stored_rows());
  }
  const auto learner_bytes = static_cast<double>(plan.device_bytes);
  host_bytes = slots * (bytes(rollout_rows()) + bytes(batch_rows));
  if (device.shares_host_memory()) {
    host_bytes += learner_bytes + replay_bytes;
    return;
  }
  device_bytes = learner_bytes +
                 slots * (bytes(learner_reads_rollouts ? rollout_rows() : 0) + bytes(batch_rows));
  const bool fits = device_bytes + replay_bytes <=
                    kUsableDeviceShare * static_cast<double>(device.info().free_bytes);
  replay.on_device = place == ReplayPlace::kDevice || (place == ReplayPlace::kAuto && fits);
  (replay.on_device ? device_bytes : host_bytes) += replay_bytes;
}

std::string FeedLayout::memory_remedy() const {
  const std::string sizes =
      plan.schedule == TANDEM_SCHEDULE_OFF_POLICY
          ? fmt::format("algorithm.replay_steps ({}), algorithm.batch_rows", plan.replay_steps)
          : fmt::format("algorithm.steps ({})", plan.steps);
  return fmt::format("{}lower envs ({}), {} or the network sizes",
                     batch_rows > 0 && replay.on_device ? "set pipeline.replay to host, or " : "",
                     plan.envs, sizes);
}

ExperienceSlot::ExperienceSlot(const Device& device, const FeedLayout& layout)
    : rollout(device, TANDEM_MEMORY_HOST, layout.schema, rollout_columns, layout.rollout_rows(),
              layout.plan.envs),
      arrived(device.create_event()) {
  if (layout.learner_reads_rollouts && !device.shares_host_memory()) {
    rollout_on_device.emplace(device, TANDEM_MEMORY_DEVICE, layout.schema, rollout_columns,
                              layout.rollout_rows(), layout.plan.envs);
  }
  if (layout.batch_rows > 0) {
    batch.emplace(device, layout.schema, layout.batch_rows, layout.replay.on_device);
  }
}

std::optional<Metrics> ExperienceSlot::run_update(Learner& learner, const Device& device,
                                                  const StopFlag& stop) const {
  std::optional<Metrics> metrics;
  if (to_observe != nullptr) learner.observe(*to_observe);
  if (to_learn != nullptr) metrics = learner.update(*to_learn, stop);
  device.synchronize();
  return metrics;
}

Feed::Feed(const Device& device, const FeedLayout& layout, uint64_t seed)
    : device_(device),
      layout_(layout),
      random_key_(sdk::derive_key(seed, "replay")),
      stream_(device.create_stream()) {
  if (layout.batch_rows > 0) replay_.emplace(device, layout.schema, layout.replay);
}

void Feed::deliver(int64_t cycle, ExperienceSlot& slot) {
  const TandemPlan& plan = layout_.plan;
  const int64_t rows = layout_.rollout_rows();
  if (layout_.learner_reads_rollouts) {
    if (slot.rollout_on_device) {
      slot.rollout.copy_to(*slot.rollout_on_device, rows, stream_.get());
    }
    Columns& shown = slot.rollout_on_device ? *slot.rollout_on_device : slot.rollout;
    (replay_ ? slot.to_observe : slot.to_learn) = &shown.view(plan.steps, plan.envs);
  }
  if (replay_) {
    replay_->append(cycle * rows, slot.rollout, stream_.get());
    slot.replay_rows = replay_->live_rows();
    slot.to_learn = fill_batch(cycle, *slot.batch);
  }
  sdk::call(device_.api().record, stream_.get(), slot.arrived.get());
}

const TandemExperience* Feed::fill_batch(int64_t cycle, BatchBuffers& batch) {
  const TandemPlan& plan = layout_.plan;
  if (plan.schedule == TANDEM_SCHEDULE_ASYNC_ON_POLICY) {
    const int64_t staged = replay_->stage(plan.staged_rollouts, batch, stream_.get());
    return &batch.for_learner().view(plan.steps, staged * plan.envs);
  }
  const int64_t warmup_rows =
      std::max<int64_t>(plan.batch_rows, int64_t{plan.warmup_steps} * plan.envs);
  if (replay_->live_rows() < std::min(warmup_rows, layout_.replay.capacity)) return nullptr;
  replay_->sample(sdk::Random(random_key_, 0, cycle), layout_.batch_rows, plan.return_steps,
                  plan.gamma, batch, stream_.get());
  return &batch.for_learner().view(plan.batches, plan.batch_rows);
}

}  // namespace tandem
