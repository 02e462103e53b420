// The data path of every schedule. In cycle c the collector acts with the weights of version c -
// lag and passes its rollout through the ring buffer; the learner updates from it and publishes
// version c + 1. Timing only decides which side waits, so results are bit-identical with and
// without overlap.
#pragma once

#include <thread>

#include "pipeline/mailbox.hpp"
#include "pipeline/pipeline_settings.hpp"
#include "pipeline/ring.hpp"
#include "pipeline/source.hpp"
#include "pipeline/timeline.hpp"

namespace tandem {

// Seconds spent by the collector and by the learner.
struct Timings {
  double collect = 0, feed = 0, collect_wait = 0;
  double learn = 0, arrival = 0, learn_wait = 0;

  Timings& operator+=(const Timings& other);
  double collector_busy() const { return collect + feed; }
};

// Call every method on the learner thread. With `pipeline.overlap`, this class owns a second thread
// that collects.
class Pipeline {
 public:
  // The learner has been started, with the `learners` among which `iterate` is collective.
  Pipeline(const Task& task, const Device& device, Learner& learner, const FeedLayout& layout,
           const PipelineSettings& settings, std::unique_ptr<Source> source, const Group& learners,
           uint64_t seed, Timeline& timeline);
  ~Pipeline() { halt(); }

  // Call one of these first.
  void start(const StopFlag& stop);
  void restore(const Archive& archive, int64_t iteration);

  // If this is stopped or fails, the state is mid-iteration, and only `halt` may follow.
  Metrics iterate(const StopFlag& stop);
  // With several ranks, call it after the last iteration. It consumes the rollouts that the
  // published weights still allow, so that no rank is left waiting and no message in flight.
  void drain();
  // Stops the collector thread permanently.
  void halt();

  // Marks the present state, between iterations, as the one to save. If the next iteration may be
  // abandoned, this copies the learner; otherwise `save` must come before that iteration.
  void snapshot(bool may_abandon);
  // Writes the snapshot, which excludes replay. The collector may be ahead of it.
  void save(Archive& archive) const;
  // After an abandoned iteration, gives the learner its state in the snapshot.
  void roll_back_learner() { learner_.load(*snapshot_.learner, TANDEM_PART_ALL); }
  // Null if the schedule has none.
  Replay* replay() { return feed_.replay(); }
  // Over the completed iterations of this process.
  const Timings& timings() const { return timings_; }

 private:
  struct Slot : ExperienceSlot {
    using ExperienceSlot::ExperienceSlot;
    Timings timings;
    IterationResult result;  // in an iteration's last cycle
  };
  struct Report;
  using Policies = std::deque<std::shared_ptr<const Archive>>;
  struct Snapshot {
    Archive collector;
    Policies earlier_policies;
    std::optional<Archive> learner;
  };

  int64_t version_for(int64_t cycle) const { return acting_version(cycle, settings_.lag); }
  // 1 in an iteration's last cycle.
  int64_t cycles_left(int64_t cycle) const { return cycles_ - cycle % cycles_; }
  void publish(int64_t version);
  void keep_policy(int64_t version);
  void collect(int64_t cycle, const StopFlag& stop);
  void collect_until_halted(int64_t cycle);
  void learn(Report& report, const StopFlag& stop);
  void skip_update_until_all_are_warm(Slot& slot);
  void add_other_learners(Report& report) const;
  void add_network_metrics(Metrics& metrics);

  const Task& task_;
  const Device& device_;
  Learner& learner_;
  const Group learners_;
  const PipelineSettings settings_;
  const int64_t cycles_;  // in an iteration
  Timeline& timeline_;

  Ring<Slot> ring_;
  Mailbox<TandemPolicy> mailbox_;
  StopFlag halted_ = false;
  std::thread thread_;

  // Used by the collector thread.
  std::unique_ptr<Source> source_;
  Feed feed_;

  // Used by the learner thread.
  int64_t cycle_ = 0;
  bool all_are_warm_ = false;
  Archive collector_state_;
  Policies earlier_policies_;  // older versions that the collector still needs
  Snapshot snapshot_;
  Archive spare_learner_state_;  // swapped with the snapshot's, so that buffers are reused
  Timings timings_;
};

}  // namespace tandem
