#include "pipeline/policy_runner.hpp"

namespace tandem {

PolicyRunner::PolicyRunner(const Learner& learner, const VectorEnv& env, int group,
                           uint64_t random_key)
    : learner_(learner),
      env_(env),
      group_(group),
      random_key_(random_key),
      state_(env.envs(), learner.plan().state_width),
      unused_extra_(env.envs(), learner.plan().extra_width),
      scratch_(env.shards().workers(), env.shards().largest() * learner.plan().scratch_width) {}

void PolicyRunner::reset_hidden(TandemRange range) {
  const int width = learner_.plan().hidden_width;
  for (int env = range.first; width > 0 && env < end_of(range); ++env) {
    if (env_.episode_steps()[env] == 0) std::fill_n(state_[env], width, 0.0F);
  }
}

void PolicyRunner::act(const TandemPolicy& policy, const ActionRequest& request, const Step& step) {
  reset_hidden(request.range);
  const int privileged = step.explore ? learner_.privileged_group() : -1;
  const TandemActArgs args{
      .struct_size = sizeof(TandemActArgs),
      .range = request.range,
      .explore = step.explore ? 1 : 0,
      .random_key = random_key_,
      .step = request.step,
      .observation = env_.observations(group_)[0],
      .episode_step = env_.episode_steps(),
      .action = step.action,
      .extra = step.extra != nullptr ? step.extra : unused_extra_[0],
      .state = state_[0],
      .scratch = scratch_[request.range.worker],
      .inferred = step.inferred,
      .privileged = privileged < 0 ? nullptr : env_.observations(privileged)[0]};
  sdk::call(learner_.api().act, &policy, &args);
}

}  // namespace tandem
