// Turns each rollout into the learner's input on the device: the rollout, or rows from replay.
#pragma once

#include "pipeline/learner.hpp"
#include "pipeline/replay.hpp"

namespace tandem {

enum class ReplayPlace { kAuto, kDevice, kHost };

// The sizes of a run's buffers, known before any is allocated.
struct FeedLayout {
  FeedLayout(const Device& device, const TandemPlan& plan, const Schema& schema, int lag,
             ReplayPlace place);

  int64_t rollout_rows() const { return int64_t{plan.envs} * plan.steps; }
  // The settings to change if memory is short.
  std::string memory_remedy() const;

  TandemPlan plan;
  const Schema& schema;
  int slots;
  bool learner_reads_rollouts;  // the learner reads each rollout as it was collected
  int64_t batch_rows = 0;       // 0: there is no replay
  ReplayShape replay{};
  double host_bytes = 0, device_bytes = 0;  // including the learner's
};

// One cycle's experience. The collector fills one while the learner reads another.
struct ExperienceSlot {
  ExperienceSlot(const Device& device, const FeedLayout& layout);

  // Call it once `arrived` is complete. Runs the learner on the slot and waits for the device.
  // Returns the update's metrics, if there was an update.
  std::optional<Metrics> run_update(Learner& learner, const Device& device,
                                    const StopFlag& stop) const;

  Columns rollout;
  std::optional<Columns> rollout_on_device;
  std::optional<BatchBuffers> batch;
  Handle<TandemEvent> arrived;  // once complete, the two views may be read

  const TandemExperience* to_observe = nullptr;
  const TandemExperience* to_learn = nullptr;  // null during the warm-up
  int64_t replay_rows = 0;
};

class Feed {
 public:
  Feed(const Device& device, const FeedLayout& layout, uint64_t seed);

  // Null if the schedule has none.
  Replay* replay() { return replay_ ? &*replay_ : nullptr; }

  // The slot holds the rollout of `cycle`. The copies may still be under way on return.
  void deliver(int64_t cycle, ExperienceSlot& slot);

 private:
  const TandemExperience* fill_batch(int64_t cycle, BatchBuffers& batch);

  const Device& device_;
  const FeedLayout layout_;
  const uint64_t random_key_;
  std::optional<Replay> replay_;
  Handle<TandemStream> stream_;  // last, so that its work ends before replay is freed
};

}  // namespace tandem
