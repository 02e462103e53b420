#include "pipeline/collector.hpp"

#include "tandem/sdk/random.hpp"

namespace tandem {

Transitions record_into(const Columns& rollout) {
  using enum Quantity;
  Transitions record{{}, rollout.data(kAction), rollout.data(kReward), rollout.data<uint8_t>(kEnd)};
  for (int group = 0; group < std::ssize(rollout.schema().groups()); ++group) {
    float* observation = rollout.data(kObservation, group);
    float* next = rollout.data(kNextObservation, group);
    if (observation != nullptr || next != nullptr)
      record.groups.push_back({group, observation, next});
  }
  return record;
}

Collector::Collector(const Task& task, const Learner& learner, const EnvOptions& options,
                     const TeacherPolicy* teacher)
    : plan_(learner.plan()),
      env_(task, options),
      runner_(learner, env_, kActorGroup, sdk::derive_key(options.seed, "exploration")) {
  if (teacher == nullptr) return;
  teacher_policy_ = &teacher->policy;
  teacher_.emplace(teacher->learner, env_, teacher->group,
                   sdk::derive_key(options.seed, "teacher"));
}

void Collector::record_hidden(TandemRange range, float* initial_hidden) {
  runner_.reset_hidden(range);
  for (int env = range.first; env < end_of(range); ++env) {
    std::copy_n(runner_.state()[env], plan_.hidden_width,
                initial_hidden + ptrdiff_t{env} * plan_.hidden_width);
  }
}

void Collector::collect(const TandemPolicy& policy, const Columns& rollout, Inference* inference,
                        const StopFlag& stop) {
  const int extra = rollout.schema().find(Quantity::kExtra);
  const int labels = rollout.schema().find(Quantity::kTeacherAction);
  float* initial_hidden = rollout.data(Quantity::kInitialHidden);
  const auto act = [&](const ActionRequest& request) {
    const auto step_of = [&](int column) {
      return rollout.data(column) +
             ptrdiff_t{request.rollout_step} * env_.envs() * rollout.spec(column).width;
    };
    if (initial_hidden != nullptr && request.rollout_step == 0) {
      record_hidden(request.range, initial_hidden);
    }
    runner_.act(policy, request,
                {true, request.action, step_of(extra),
                 inference != nullptr ? inference->outputs() : nullptr});
    if (teacher_) teacher_->act(*teacher_policy_, request, {false, step_of(labels)});
  };
  const Lookahead lookahead{[&](int group, TandemRange rows) {
                              runner_.reset_hidden(rows);
                              inference->begin(policy, group, rows, env_.observations()[0],
                                               runner_.state()[0]);
                            },
                            [&](int group) { inference->finish(group); }};
  env_.rollout(plan_.steps, act, record_into(rollout), stop,
               inference != nullptr ? &lookahead : nullptr);
}

void Collector::run_deterministic(const TandemPolicy& policy, int steps, const StopFlag& stop,
                                  const Transitions& record) {
  const auto act = [&](const ActionRequest& request) {
    runner_.act(policy, request, {false, request.action});
  };
  env_.rollout(steps, act, record, stop);
}

NamedViews Collector::saved_state() const {
  NamedViews state;
  state.emplace_back("collector/policy_state", runner_.state().view());
  if (teacher_) state.emplace_back("collector/teacher_state", teacher_->state().view());
  return state;
}

void Collector::save(Archive& archive) const {
  env_.save(archive);
  archive.put(saved_state());
}

void Collector::restore(const Archive& archive) {
  env_.restore(archive);
  archive.get(saved_state());
}

}  // namespace tandem
