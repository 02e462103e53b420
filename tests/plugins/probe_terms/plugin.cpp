// Terms for a task that needs memory, and terms that report what ABI 1.1 tells them.
#include <algorithm>

#include "tandem/sdk/term.hpp"

namespace {

using namespace tandem::sdk;

// The command's first value, shown only at an episode's start.
Term cue(const Setup& setup) {
  const int column = setup.command("velocity").column;
  return {.width = 1, .run = for_each_env([=](const Env& env) {
                        *env.output() = env.episode_step() == 0 ? env.commands()[column] : 0;
                      })};
}

// (last action - cue)^2
Term recall_error(const Setup& setup) {
  const int column = setup.command("velocity").column;
  const Setup::Command action = setup.action();
  return {.width = 1, .run = for_each_env([=](const Env& env) {
                        const float error =
                            env.action()[action.column + action.width - 1] - env.commands()[column];
                        *env.output() = error * error;
                      })};
}

// The root body and the free body, then each joint's actuator and position.
Term entity_state(const Setup& setup) {
  const TandemRobot* entity = &setup.entity();
  return {.width = 2 + 2 * entity->joint_count,
          .run = for_each_env([=](const Env& env) {
            float* output = env.output();
            *output++ = static_cast<float>(entity->root_body);
            *output++ = static_cast<float>(entity->base_body);
            for (int i = 0; i < entity->joint_count; ++i) {
              *output++ = static_cast<float>(entity->actuators[i]);
              *output++ = static_cast<float>(env.qpos()[entity->qpos[i]]);
            }
          })};
}

// The numbers in the object `values`, but for one named "unread".
Term constants(const Setup& setup) {
  const Settings section = setup.section("values");
  std::vector<float> values;
  for (const std::string& key : section.keys()) {
    if (key != "unread")
      values.push_back(static_cast<float>(section.number(key.c_str(), kRequired)));
  }
  const auto copy = [=](const Env& env) { std::copy(values.begin(), values.end(), env.output()); };
  return {.width = static_cast<int>(values.size()), .run = for_each_env(copy)};
}

TermMaker look_up(std::string_view /*kind*/, std::string_view name) {
  if (name == "cue") return cue;
  if (name == "recall_error") return recall_error;
  return name == "constants" ? constants : entity_state;
}

}  // namespace

const TandemPlugin* tandem_plugin(const TandemHost* /*host*/, TandemError* /*error*/) {
  static const TandemPlugin plugin{sizeof(plugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                                   find_term<look_up>};
  return &plugin;
}
