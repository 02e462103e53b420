#include "pipeline/pipeline.hpp"

#include "host/error.hpp"

namespace tandem {
namespace {

void report_divergence(const Tally& tally) {
  if (tally.diverged == 0) return;
  if (tally.diverged >= tally.steps) {
    throw failure("{} of {} steps diverged, too many to learn from; {}", tally.diverged,
                  tally.diverged + tally.steps, kDivergenceRemedy);
  }
  warn(fmt::format(
      "environments diverged; they were reset and those steps are not learned from. The metric "
      "\"diverged\" counts them. If it stays high, {}",
      kDivergenceRemedy));
}

std::string policy_prefix(int64_t version) { return fmt::format("policy_{}/", version); }

}  // namespace

Effort& Effort::operator+=(const Effort& other) {
  collect += other.collect;
  feed += other.feed;
  collect_wait += other.collect_wait;
  learn += other.learn;
  arrival += other.arrival;
  learn_wait += other.learn_wait;
  return *this;
}

// Sums over an iteration's cycles.
struct Pipeline::Report {
  Tally tally;
  Metrics learning;
  Effort effort;
  int64_t updates = 0, lag = 0, replay_rows = 0;

  void add_update(const Metrics& metrics) {
    if (updates++ == 0) {
      learning = metrics;
      return;
    }
    for (size_t i = 0; i < metrics.size(); ++i) learning[i].second += metrics[i].second;
  }
};

Pipeline::Pipeline(const Task& task, const Device& device, Learner& learner,
                   const FeedLayout& layout, const PipelineSettings& settings,
                   const EnvOptions& options, Timeline& timeline)
    : task_(task),
      device_(device),
      learner_(learner),
      settings_(settings),
      cycles_(layout.plan.cycles),
      timeline_(timeline),
      ring_(layout.slots, device, layout),
      collector_(task, learner, options),
      feed_(device, layout, options.seed) {
  if (!settings.infers_on_device) return;
  if (settings.overlap) inference_stream_ = device.create_stream();
  inference_.emplace(device, learner, settings.overlap ? inference_stream_.get() : device.stream());
}

void Pipeline::start(const StopFlag& stop) {
  collector_.env().start(stop);
  collector_.save(collector_state_);
  publish(0);
}

void Pipeline::restore(const Archive& archive, int64_t iteration) {
  cycle_ = iteration * cycles_;
  collector_.restore(archive);
  collector_.save(collector_state_);
  for (int64_t version = version_for(cycle_); version < cycle_; ++version) {
    learner_.load(archive, TANDEM_PART_POLICY, policy_prefix(version));
    learner_.save(earlier_policies_.emplace_back(), TANDEM_PART_POLICY, policy_prefix(version));
    publish(version);
  }
  learner_.load(archive, TANDEM_PART_ALL);
  publish(cycle_);
}

void Pipeline::save(Archive& archive) const {
  archive.add(collector_state_);
  for (const Archive& policy : earlier_policies_) archive.add(policy);
  learner_.save(archive, TANDEM_PART_ALL);
}

void Pipeline::publish(int64_t version) { mailbox_.publish(version, learner_.snapshot()); }

void Pipeline::collect(int64_t cycle, const StopFlag& stop) {
  const auto time = [&](const char* name, auto work) {
    return timeline_.time(Side::kCollector, name, cycle, work);
  };
  Slot* slot = nullptr;
  std::shared_ptr<const TandemPolicy> policy;
  Effort effort;
  effort.collect_wait = time("wait", [&] {
    slot = &ring_.begin_write();
    policy = mailbox_.take(version_for(cycle));
  });
  effort.collect = time("collect", [&] {
    collector_.collect(*policy, slot->rollout, inference_ ? &*inference_ : nullptr, stop);
    if (cycles_left(cycle) > 1) return;
    slot->tally = collector_.env().take_tally();
    report_divergence(slot->tally);
    collector_.save(slot->collector_state);
  });
  if (!device_.needs_one_thread()) {
    effort.feed = time("transfer", [&] { feed_.deliver(cycle, *slot); });
  }
  slot->effort = effort;
  ring_.end_write();
}

void Pipeline::collect_until_halted(int64_t cycle) {
  try {
    if (inference_) sdk::call(device_.api().bind_thread, inference_stream_.get(), 1);
    for (;; ++cycle) collect(cycle, halted_);
  } catch (...) {
    ring_.close(std::current_exception());
  }
}

void Pipeline::learn(Report& report, const StopFlag& stop) {
  const auto time = [&](const char* name, auto work) {
    return timeline_.time(Side::kLearner, name, cycle_, work);
  };
  Slot* slot = nullptr;
  Effort& effort = report.effort;
  effort.learn_wait += time("wait", [&] { slot = &ring_.begin_read(stop); });
  effort.arrival += time("transfer", [&] {
    if (device_.needs_one_thread()) feed_.deliver(cycle_, *slot);
    sdk::call(device_.api().synchronize, slot->arrived.get());
  });
  effort.learn += time("learn", [&] {
    if (cycles_left(cycle_) <= settings_.lag) {
      if (std::ssize(earlier_policies_) == settings_.lag) earlier_policies_.pop_front();
      learner_.save(earlier_policies_.emplace_back(), TANDEM_PART_POLICY, policy_prefix(cycle_));
    }
    if (const auto metrics = slot->teach(learner_, device_, stop)) report.add_update(*metrics);
    publish(cycle_ + 1);
  });
  effort += slot->effort;
  report.lag = std::max(report.lag, cycle_ - version_for(cycle_));
  report.replay_rows = slot->replay_rows;
  if (cycles_left(cycle_) == 1) {
    report.tally = slot->tally;
    std::swap(collector_state_, slot->collector_state);
  }
  ring_.end_read();
  ++cycle_;
}

Metrics Pipeline::iterate(const StopFlag& stop) {
  if (settings_.overlap && !thread_.joinable()) {
    thread_ = std::thread(&Pipeline::collect_until_halted, this, cycle_);
  }
  Report report;
  for (int64_t i = 0; i < cycles_; ++i) {
    if (!settings_.overlap) collect(cycle_, stop);
    learn(report, stop);
  }
  Effort& effort = report.effort;
  if (!settings_.overlap) {
    effort.collect_wait += effort.arrival + effort.learn;
    effort.learn_wait += effort.collector_busy();
  }
  effort_ += effort;

  Metrics metrics = report.tally.metrics(task_);
  for (const auto& [name, sum] : report.learning) {
    metrics.emplace_back(name, sum / static_cast<double>(report.updates));
  }
  const int64_t batches = std::max(learner_.plan().batches, 1);
  metrics.emplace_back("updates", report.updates * batches);
  metrics.emplace_back("policy_lag", report.lag);
  if (replay() != nullptr) metrics.emplace_back("replay_rows", report.replay_rows);
  metrics.insert(metrics.end(), {{"time/collect", effort.collect},
                                 {"time/collect_wait", effort.collect_wait},
                                 {"time/learn", effort.learn},
                                 {"time/learn_wait", effort.learn_wait},
                                 {"time/transfer", effort.feed + effort.arrival}});
  return metrics;
}

void Pipeline::halt() {
  if (halted_.exchange(true)) return;
  ring_.close(std::make_exception_ptr(Error(TANDEM_STOPPED, "stopped")));
  mailbox_.close();
  if (thread_.joinable()) thread_.join();
  // An abandoned update may still be reading its slot.
  device_.drain();
}

}  // namespace tandem
