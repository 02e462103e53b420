#include "pipeline/pipeline.hpp"

#include "env/divergence.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

void report_divergence(const Task& task, const RolloutStats& stats) {
  if (stats.diverged == 0) return;
  if (stats.diverged >= stats.steps) {
    throw failure("{} of {} steps diverged, too many to learn from. {}", stats.diverged,
                  stats.diverged + stats.steps, explain_divergence(task, stats));
  }
  warn(fmt::format(
      "environments diverged; they were reset and those steps are not learned from. The metric "
      "\"diverged\" counts them. {}",
      explain_divergence(task, stats)));
}

std::string policy_prefix(int64_t version) { return fmt::format("policy_{}/", version); }

}  // namespace

Timings& Timings::operator+=(const Timings& other) {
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
  RolloutStats stats;
  Metrics learning;
  Timings timings;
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
                   std::unique_ptr<Source> source, const Group& learners, uint64_t seed,
                   Timeline& timeline)
    : task_(task),
      device_(device),
      learner_(learner),
      learners_(learners),
      settings_(settings),
      cycles_(layout.plan.cycles),
      timeline_(timeline),
      ring_(layout.slots, device, layout),
      source_(std::move(source)),
      feed_(device, layout, seed) {}

void Pipeline::start(const StopFlag& stop) {
  collector_state_ = source_->start(stop);
  publish(0);
}

void Pipeline::restore(const Archive& archive, int64_t iteration) {
  cycle_ = iteration * cycles_;
  collector_state_ = source_->restore(archive, cycle_);
  for (int64_t version = version_for(cycle_); version < cycle_; ++version) {
    learner_.load(archive, TANDEM_PART_POLICY, policy_prefix(version));
    keep_policy(version);
    publish(version);
  }
  learner_.load(archive, TANDEM_PART_ALL);
  publish(cycle_);
}

void Pipeline::keep_policy(int64_t version) {
  const auto policy = std::make_shared<Archive>();
  learner_.save(*policy, TANDEM_PART_POLICY, policy_prefix(version));
  if (std::ssize(earlier_policies_) == settings_.lag) earlier_policies_.pop_front();
  earlier_policies_.push_back(policy);
}

void Pipeline::snapshot(bool may_abandon) {
  if (may_abandon) {
    learner_.save(spare_learner_state_, TANDEM_PART_ALL);
    if (!snapshot_.learner) snapshot_.learner.emplace();
    std::swap(*snapshot_.learner, spare_learner_state_);
  }
  snapshot_.earlier_policies = earlier_policies_;
  std::swap(snapshot_.collector, collector_state_);
}

void Pipeline::save(Archive& archive) const {
  archive.add(snapshot_.collector);
  for (const auto& policy : snapshot_.earlier_policies) archive.add(*policy);
  if (snapshot_.learner) return archive.add(*snapshot_.learner);
  learner_.save(archive, TANDEM_PART_ALL);
}

void Pipeline::publish(int64_t version) { mailbox_.publish(version, source_->publish()); }

void Pipeline::collect(int64_t cycle, const StopFlag& stop) {
  const auto time = [&](const char* name, auto work) {
    return timeline_.time(Side::kCollector, name, cycle, work);
  };
  Slot* slot = nullptr;
  std::shared_ptr<const TandemPolicy> policy;
  Timings timings;
  timings.collect_wait = time("wait", [&] {
    slot = &ring_.begin_write();
    policy = mailbox_.take(version_for(cycle));
  });
  timings.collect = time("collect", [&] {
    IterationResult* result = cycles_left(cycle) == 1 ? &slot->result : nullptr;
    source_->collect(policy.get(), slot->rollout, result, stop);
    if (result != nullptr) report_divergence(task_, result->stats);
  });
  if (!device_.needs_one_thread()) {
    timings.feed = time("transfer", [&] { feed_.deliver(cycle, *slot); });
  }
  slot->timings = timings;
  ring_.end_write();
}

void Pipeline::collect_until_halted(int64_t cycle) {
  try {
    source_->bind_thread();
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
  Timings& timings = report.timings;
  timings.learn_wait += time("wait", [&] { slot = &ring_.begin_read(stop); });
  timings.arrival += time("transfer", [&] {
    if (device_.needs_one_thread()) feed_.deliver(cycle_, *slot);
    sdk::call(device_.api().synchronize, slot->arrived.get());
  });
  timings.learn += time("learn", [&] {
    if (cycles_left(cycle_) <= settings_.lag) keep_policy(cycle_);
    skip_update_until_all_are_warm(*slot);
    if (const auto metrics = slot->run_update(learner_, device_, stop)) report.add_update(*metrics);
    publish(cycle_ + 1);
  });
  timings += slot->timings;
  report.lag = std::max(report.lag, cycle_ - version_for(cycle_));
  report.replay_rows = slot->replay_rows;
  if (cycles_left(cycle_) == 1) {
    report.stats = slot->result.stats;
    std::swap(collector_state_, slot->result.state);
  }
  ring_.end_read();
  ++cycle_;
}

// After a resume, one learner may have replay that another lacks.
void Pipeline::skip_update_until_all_are_warm(Slot& slot) {
  if (all_are_warm_) return;
  all_are_warm_ = !learners_.any(slot.to_learn == nullptr);
  if (!all_are_warm_) slot.to_learn = nullptr;
}

void Pipeline::add_other_learners(Report& report) const {
  std::vector<double> sums = report.stats.sums();
  for (const auto& [name, value] : report.learning) sums.push_back(value);
  learners_.sum(sums);
  for (auto metric = report.learning.rbegin(); metric != report.learning.rend(); ++metric) {
    metric->second = sums.back() / learners_.ranks();
    sums.pop_back();
  }
  report.stats = RolloutStats::from_sums(sums, task_);
}

void Pipeline::add_network_metrics(Metrics& metrics) {
  if (const SumCost cost = learner_.peers().take_cost(); learners_.ranks() > 1) {
    metrics.insert(metrics.end(), {{"time/sum", cost.seconds},
                                   {"network/sums", cost.calls},
                                   {"network/sum_bytes", cost.bytes}});
  }
  if (const std::optional<Traffic> traffic = source_->take_traffic()) {
    metrics.insert(metrics.end(), {{"network/rollout_bytes", traffic->rollout_bytes},
                                   {"network/policies", traffic->policies},
                                   {"network/policy_bytes", traffic->policy_bytes}});
  }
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
  Timings& timings = report.timings;
  if (!settings_.overlap) {
    timings.collect_wait += timings.arrival + timings.learn;
    timings.learn_wait += timings.collector_busy();
  }
  timings_ += timings;
  add_other_learners(report);

  Metrics metrics = report.stats.metrics(task_);
  for (const auto& [name, sum] : report.learning) {
    metrics.emplace_back(name, sum / static_cast<double>(report.updates));
  }
  const int64_t batches = std::max(learner_.plan().batches, 1);
  metrics.emplace_back("updates", report.updates * batches);
  metrics.emplace_back("policy_lag", report.lag);
  if (replay() != nullptr) metrics.emplace_back("replay_rows", report.replay_rows);
  metrics.insert(metrics.end(), {{"time/collect", timings.collect},
                                 {"time/collect_wait", timings.collect_wait},
                                 {"time/learn", timings.learn},
                                 {"time/learn_wait", timings.learn_wait},
                                 {"time/transfer", timings.feed + timings.arrival}});
  add_network_metrics(metrics);
  return metrics;
}

void Pipeline::drain() {
  for (int64_t cycle = cycle_; cycle <= cycle_ + settings_.lag; ++cycle) {
    if (!thread_.joinable()) collect(cycle, halted_);
    ring_.begin_read(halted_);
    ring_.end_read();
  }
  source_->shutdown();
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
