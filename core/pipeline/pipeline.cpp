#include "pipeline/pipeline.hpp"

#include "env/divergence.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

void report_divergence(const Task& task, const Tally& tally) {
  if (tally.diverged == 0) return;
  if (tally.diverged >= tally.steps) {
    throw failure("{} of {} steps diverged, too many to learn from. {}", tally.diverged,
                  tally.diverged + tally.steps, explain_divergence(task, tally));
  }
  warn(fmt::format(
      "environments diverged; they were reset and those steps are not learned from. The metric "
      "\"diverged\" counts them. {}",
      explain_divergence(task, tally)));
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

void Pipeline::publish(int64_t version) { mailbox_.publish(version, source_->publish()); }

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
    Harvest* harvest = cycles_left(cycle) == 1 ? &slot->harvest : nullptr;
    source_->collect(policy.get(), slot->rollout, harvest, stop);
    if (harvest != nullptr) report_divergence(task_, harvest->tally);
  });
  if (!device_.needs_one_thread()) {
    effort.feed = time("transfer", [&] { feed_.deliver(cycle, *slot); });
  }
  slot->effort = effort;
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
    wait_for_all_to_warm_up(*slot);
    if (const auto metrics = slot->teach(learner_, device_, stop)) report.add_update(*metrics);
    publish(cycle_ + 1);
  });
  effort += slot->effort;
  report.lag = std::max(report.lag, cycle_ - version_for(cycle_));
  report.replay_rows = slot->replay_rows;
  if (cycles_left(cycle_) == 1) {
    report.tally = slot->harvest.tally;
    std::swap(collector_state_, slot->harvest.state);
  }
  ring_.end_read();
  ++cycle_;
}

// After a resume, one learner may have replay that another lacks.
void Pipeline::wait_for_all_to_warm_up(Slot& slot) {
  if (all_are_warm_) return;
  all_are_warm_ = !learners_.any(slot.to_learn == nullptr);
  if (!all_are_warm_) slot.to_learn = nullptr;
}

void Pipeline::add_other_learners(Report& report) const {
  std::vector<double> sums = report.tally.sums();
  for (const auto& [name, value] : report.learning) sums.push_back(value);
  learners_.sum(sums);
  for (auto metric = report.learning.rbegin(); metric != report.learning.rend(); ++metric) {
    metric->second = sums.back() / learners_.ranks();
    sums.pop_back();
  }
  report.tally = Tally::from_sums(sums, task_);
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
  Effort& effort = report.effort;
  if (!settings_.overlap) {
    effort.collect_wait += effort.arrival + effort.learn;
    effort.learn_wait += effort.collector_busy();
  }
  effort_ += effort;
  add_other_learners(report);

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
  add_network_metrics(metrics);
  return metrics;
}

void Pipeline::run_dry() {
  for (int64_t cycle = cycle_; cycle <= cycle_ + settings_.lag; ++cycle) {
    if (!thread_.joinable()) collect(cycle, halted_);
    ring_.begin_read(halted_);
    ring_.end_read();
  }
  source_->dismiss();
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
