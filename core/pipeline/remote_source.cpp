#include "pipeline/remote_source.hpp"

#include "pipeline/rollout_message.hpp"
#include "pipeline/saved_rows.hpp"

namespace tandem {
namespace {

constexpr const char* kFirstCycle = "first_cycle";
constexpr const char* kStats = "stats";

}  // namespace

RemoteSource::RemoteSource(const Roles& roles, const Task& task, const Learner& learner)
    : all_(roles.all), task_(task), learner_(learner), slices_(roles.slices(learner.plan().envs)) {}

void RemoteSource::send_to_all(const std::string& bytes) {
  for (const EnvSlice& slice : slices_) all_.send(slice.rank, Channel::kPolicies, bytes);
  messages_sent_ += static_cast<double>(slices_.size());
  bytes_sent_ += static_cast<double>(bytes.size() * slices_.size());
}

std::string RemoteSource::receive(const EnvSlice& slice) {
  std::string bytes = all_.receive(slice.rank, Channel::kRollouts);
  bytes_received_ += static_cast<double>(bytes.size());
  return bytes;
}

Archive RemoteSource::open(const Archive& state, int64_t cycle) {
  const int envs = learner_.plan().envs;
  for (const EnvSlice& slice : slices_) {
    Archive part = slice_rows(state, slice, envs);
    part.put(kFirstCycle, *sdk::TensorView(&cycle, {}));
    all_.send(slice.rank, Channel::kPolicies, pack(part));
  }
  Archive whole;
  for (const EnvSlice& slice : slices_) append_rows(whole, unpack(receive(slice)), slice, envs);
  bytes_received_ = 0;
  return whole;
}

std::shared_ptr<const TandemPolicy> RemoteSource::publish() {
  Archive policy;
  learner_.save(policy, TANDEM_PART_POLICY);
  send_to_all(pack(policy));
  return nullptr;
}

void RemoteSource::collect(const TandemPolicy* /*policy*/, const Columns& rollout,
                           IterationResult* result, const StopFlag& /*stop*/) {
  const TandemPlan& plan = learner_.plan();
  for (const EnvSlice& slice : slices_) {
    unpack_rollout(receive(slice), rollout, plan.steps, plan.envs, slice);
  }
  if (result != nullptr) *result = receive_result();
}

IterationResult RemoteSource::receive_result() {
  Archive state;
  std::vector<double> total = Statistics(task_, 0).take().sums();
  for (const EnvSlice& slice : slices_) {
    Archive part = unpack(receive(slice));
    std::vector<double> sums(total.size());
    part.get(kStats, *sdk::TensorView(sums));
    part.tensors.erase(kStats);
    std::transform(total.begin(), total.end(), sums.begin(), total.begin(), std::plus());
    append_rows(state, part, slice, learner_.plan().envs);
  }
  return {RolloutStats::from_sums(total, task_), std::move(state)};
}

std::optional<Traffic> RemoteSource::take_traffic() {
  return Traffic{std::exchange(messages_sent_, 0), std::exchange(bytes_sent_, 0),
                 bytes_received_.exchange(0)};
}

void serve_learner(const Roles& roles, Source& source, Learner& learner, const Device& device,
                   int lag) {
  const auto receive = [&] { return roles.all.receive(roles.learner(), Channel::kPolicies); };
  const auto send = [&](const std::string& bytes) {
    roles.all.send(roles.learner(), Channel::kRollouts, bytes);
  };
  const StopFlag never = false;
  const TandemPlan& plan = learner.plan();
  const int64_t envs = roles.own_slice(plan.envs).count;
  const Columns rollout(device, TANDEM_MEMORY_HOST, learner.schema(), rollout_columns,
                        plan.steps * envs, envs);

  const Archive opening = unpack(receive());
  int64_t cycle = 0;
  opening.get(kFirstCycle, *sdk::TensorView(&cycle, {}));
  send(pack(opening.tensors.size() > 1 ? source.restore(opening, cycle) : source.start(never)));

  std::shared_ptr<const TandemPolicy> policy;
  IterationResult result;
  for (;; ++cycle) {
    if (!policy || acting_version(cycle, lag) > acting_version(cycle - 1, lag)) {
      const std::string weights = receive();
      if (weights.empty()) return;
      learner.load(unpack(weights), TANDEM_PART_POLICY);
      policy = source.publish();
    }
    const bool ends_iteration = (cycle + 1) % plan.cycles == 0;
    source.collect(policy.get(), rollout, ends_iteration ? &result : nullptr, never);
    send(pack_rollout(rollout, plan.steps, envs));
    if (!ends_iteration) continue;
    result.state.put(kStats, *sdk::TensorView(result.stats.sums()));
    send(pack(result.state));
  }
}

}  // namespace tandem
