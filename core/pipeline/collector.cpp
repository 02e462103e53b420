#include "pipeline/collector.hpp"

#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

constexpr const char* kPolicyState = "collector/policy_state";

}  // namespace

Transitions record_into(const Columns& rollout) {
  return {rollout.data(kObservation),
          rollout.data(kCriticObservation),
          rollout.data(kAction),
          rollout.data(kReward),
          rollout.data<uint8_t>(kEnd),
          rollout.data(kNextObservation),
          rollout.data(kNextCriticObservation)};
}

Collector::Collector(const Task& task, const Learner& learner, const EnvOptions& options)
    : learner_(learner),
      env_(task, options),
      random_key_(sdk::derive_key(options.seed, "exploration")),
      policy_state_(options.envs, learner.plan().state_width),
      scratch_(env_.shards().workers(), env_.shards().largest() * learner.plan().scratch_width) {}

void Collector::act(const TandemPolicy& policy, const ActionRequest& request, bool explore,
                    float* extra, const float* inferred) {
  const TandemActArgs args{.struct_size = sizeof(TandemActArgs),
                           .range = request.range,
                           .explore = explore ? 1 : 0,
                           .random_key = random_key_,
                           .step = request.step,
                           .observation = request.observation,
                           .episode_step = request.episode_step,
                           .action = request.action,
                           .extra = extra,
                           .state = policy_state_[0],
                           .scratch = scratch_[request.range.worker],
                           .inferred = inferred};
  sdk::call(learner_.api().act, &policy, &args);
}

void Collector::collect(const TandemPolicy& policy, const Columns& rollout, Inference* inference,
                        const StopFlag& stop) {
  const TandemPlan& plan = learner_.plan();
  const size_t extra_per_step = static_cast<size_t>(env_.envs()) * plan.extra_width;
  const auto decide = [&](const ActionRequest& request) {
    act(policy, request, true, rollout.data(kExtra) + request.rollout_step * extra_per_step,
        inference != nullptr ? inference->outputs() : nullptr);
  };
  const Transitions record = record_into(rollout);
  const Lookahead lookahead{[&](int group, TandemRange rows) {
                              inference->begin(policy, group, rows, env_.observations());
                            },
                            [&](int group) { inference->finish(group); }};
  env_.rollout(plan.steps, decide, &record, stop, inference != nullptr ? &lookahead : nullptr);
}

void Collector::run_deterministic(const TandemPolicy& policy, int steps, const StopFlag& stop,
                        const Transitions* record) {
  Table<float> extra(env_.envs(), learner_.plan().extra_width);
  env_.rollout(
      steps, [&](const ActionRequest& request) { act(policy, request, false, extra[0], nullptr); },
      record, stop);
}

void Collector::save(Archive& archive) const {
  env_.save(archive);
  archive.put(kPolicyState, *policy_state_.view());
}

void Collector::restore(const Archive& archive) {
  env_.restore(archive);
  archive.get(kPolicyState, *policy_state_.view());
}

}  // namespace tandem
