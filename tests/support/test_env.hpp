// A task with its environments, built from --set assignments.
#pragma once

#include "env/vector_env.hpp"
#include "experiment/run_config.hpp"
#include "support/helpers.hpp"

namespace tandem {

inline Request request_with(const sdk::Texts& assignments) {
  Request request;
  request.assign("plugin_path=" TEST_PLUGINS);
  for (const std::string& assignment : assignments) request.assign(assignment);
  return request;
}

// One step of all environments.
struct Step {
  std::vector<float> observation, critic_observation, action, reward;
  std::vector<uint8_t> end;
  std::vector<float> next_observation, next_critic_observation;

  bool operator==(const Step&) const = default;
};

struct TestEnv {
  explicit TestEnv(const sdk::Texts& assignments, const EnvOptions& options = {})
      : config(request_with(assignments)),
        task(config.catalog(), config.root().section("task"), config.root().section("physics")),
        env(task, options) {
    env.start(never);
  }

  // `action(env, joint)` gives each action.
  template <class Action>
  Step step(Action action) {
    const auto floats = [&](size_t width) { return std::vector<float>(width * env.envs()); };
    Step step{floats(task.actor().width),       floats(task.critic().width),
              floats(task.action_width()),      floats(1),
              std::vector<uint8_t>(env.envs()), floats(task.actor().width),
              floats(task.critic().width)};
    const Transitions record{
        {{kActorGroup, step.observation.data(), step.next_observation.data()},
         {kCriticGroup, step.critic_observation.data(), step.next_critic_observation.data()}},
        step.action.data(),
        step.reward.data(),
        step.end.data()};
    const auto decide = [&](const ActionRequest& request) {
      for (int i = request.range.first; i < request.range.first + request.range.count; ++i) {
        for (int j = 0; j < task.action_width(); ++j) {
          request.action[i * task.action_width() + j] = static_cast<float>(action(i, j));
        }
      }
    };
    env.rollout(1, decide, record, never);
    return step;
  }
  Step step() {
    return step([](int, int) { return 0; });
  }

  const StopFlag never = false;
  RunConfig config;
  Task task;
  VectorEnv env;
};

}  // namespace tandem
