// The task on which a writer or a viewer is tried.
#pragma once

#include "env/vector_env.hpp"
#include "experiment/run_config.hpp"

namespace tandem::conformance {

struct ExampleTask {
  // `name` is a task or a file; empty is the default task. `changes` are fields of a run manifest.
  ExampleTask(const Provider& provider, const std::string& name,
              const Json& changes = Json::object())
      : config(request(provider, name, changes)),
        task(config.catalog(), config.root().section("task"), config.root().section("physics")),
        env(task, {.envs = task.variants.count()}) {
    env.start(never);
  }

  // With small random actions.
  void step(int steps) {
    const auto act = [&](const ActionRequest& shard) {
      act_at_random(shard, task.action_width(), 1);
    };
    env.rollout(steps, act, {}, never);
  }

  const StopFlag never = false;
  RunConfig config;
  const Task task;
  VectorEnv env;

 private:
  static Request request(const Provider& provider, const std::string& name, const Json& changes) {
    Json chosen{{"plugin_path", provider.plugin->path.parent_path()}};
    if (!name.empty()) chosen["task"] = name;
    return {{}, {{provider.plugin->path, "", chosen}, {"the check", "", changes}}};
  }
};

}  // namespace tandem::conformance
