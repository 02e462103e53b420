#include "conformance/subject.hpp"

#include <algorithm>

namespace tandem::conformance {
namespace {

// The actor has a value with a long history, and some with none. The offer names further groups.
Spaces spaces_for(const Offer& offer) {
  constexpr int kHistory = 25;
  constexpr size_t kSize = sizeof(TandemObservedTerm);
  Spaces spaces{{{"actor", Subject::kObservations, kActorGroup},
                 {"critic", Subject::kCriticObservations, kCriticGroup}},
                Subject::kActions};
  spaces.control_dt = 0.02;
  spaces.groups[kActorGroup].terms = {
      {"past", {kSize, nullptr, 0, 1, kHistory, {}}},
      {"present", {kSize, nullptr, kHistory, Subject::kObservations - kHistory, 1, {}}}};
  for (const auto& [name, width] : offer.example_groups) {
    spaces.groups.push_back({name, width, static_cast<int>(spaces.groups.size())});
  }
  return spaces;
}

}  // namespace

Subject::Subject(const Provider& provider, const Section& algorithm, const Device& device)
    : device(device),
      learner(provider, algorithm, spaces_for(*provider.offer), device, {"default", 1, kEnvs}),
      layout(device, learner.plan(), learner.schema(), 0, ReplayPlace::kAuto),
      slot(device, layout),
      feed(device, layout, 1) {
  learner.start();
}

void Subject::fill_random_rollout(int64_t cycle) const {
  sdk::Random random(1, 0, cycle);
  const Columns& rollout = slot.rollout;
  using enum Quantity;
  for (const int column : rollout.indices()) {
    const Quantity quantity = rollout.spec(column).quantity;
    if (quantity == kInitialHidden)
      std::fill_n(rollout.data(column), kEnvs * rollout.spec(column).width, 0.0F);
    if (quantity != kObservation && quantity != kNextObservation && quantity != kTeacherAction)
      continue;
    std::generate_n(rollout.data(column), sdk::byte_size(rollout[column].tensor()) / sizeof(float),
                    [&] { return random.normal(); });
  }
  const Handle<TandemPolicy> policy = learner.snapshot();
  const int steps = learner.plan().steps;
  for (int step = 0; step < steps; ++step) {
    act(*policy, {.range = kAllEnvs, .step = static_cast<uint64_t>(cycle * steps + step)}, step);
  }
  for (int64_t row = 0; row < layout.rollout_rows(); ++row) {
    const float seen = rollout.data(kObservation)[row * kObservations];
    if (float* critic = rollout.data(kObservation, kCriticGroup))
      critic[row * kCriticObservations] = seen;
    rollout.data(kReward)[row] = seen * rollout.data(kAction)[row * kActions];
    const auto chance = static_cast<uint8_t>(random.below(20));
    rollout.data<uint8_t>(kEnd)[row] = chance <= TANDEM_END_TRUNCATED ? chance : 0;
  }
}

bool Subject::learn(int64_t cycle) {
  const StopFlag never = false;
  feed.deliver(cycle, slot);
  sdk::call(device.api().synchronize, slot.arrived.get());
  return slot.run_update(learner, device, never).has_value();
}

Archive Subject::state() const {
  Archive archive;
  learner.save(archive, TANDEM_PART_ALL);
  return archive;
}

std::vector<float> Subject::act(const TandemPolicy& policy, const Acting& how,
                                int64_t rollout_step) const {
  const TandemPlan& plan = learner.plan();
  const auto rows = [&](Quantity column) {
    return sdk::elements<float>(*slot.rollout[column].rows(rollout_step * kEnvs, kEnvs));
  };
  const std::vector<int32_t> episode_step(kEnvs);
  std::vector<float> state(size_t{kEnvs} * plan.state_width);
  std::vector<float> scratch(static_cast<size_t>(how.range.count) * plan.scratch_width);
  const int group = how.explore ? learner.privileged_group() : -1;
  const float* privileged = group < 0 ? nullptr : slot.rollout.data(Quantity::kObservation, group);
  const TandemActArgs args{.struct_size = sizeof(TandemActArgs),
                           .range = how.range,
                           .explore = how.explore ? 1 : 0,
                           .random_key = how.random_key,
                           .step = how.step,
                           .observation = rows(Quantity::kObservation),
                           .episode_step = episode_step.data(),
                           .action = rows(Quantity::kAction),
                           .extra = rows(Quantity::kExtra),
                           .state = state.data(),
                           .scratch = scratch.data(),
                           .inferred = how.inferred,
                           .privileged = privileged};
  sdk::call(learner.api().act, &policy, &args);
  return {args.action, args.action + ptrdiff_t{kEnvs} * kActions};
}

}  // namespace tandem::conformance
