// Reading an algorithm's settings, whose defaults depend on the preset and the device.
#pragma once

#include <algorithm>
#include <string_view>

#include "tandem/abi/algorithm.h"
#include "tandem/sdk/mirror.hpp"
#include "tandem/sdk/settings.hpp"

namespace tandem::algos {

inline constexpr int kMaxLayers = 16;
inline constexpr double kMaxLayerWidth = 16384;

// All empty unless the algorithm uses them.
struct TaskMirrors {
  sdk::Mirror observation, critic_observation, action;
};

class PresetSettings : public sdk::Settings {
 public:
  explicit PresetSettings(const TandemLearnerArgs& args) : Settings(args.settings), args_(args) {}

  const TandemLearnerArgs& args() const { return args_; }

  // Whether the user gave the key.
  bool has(const char* key) const {
    const sdk::Texts given = keys();
    return std::count(given.begin(), given.end(), key) != 0;
  }

  template <class Value>
  Value pick(Value published, Value tuned) const {
    return std::string_view(args_.preset) == "reference" ? published : tuned;
  }
  template <class Value>
  Value pick(Value published, Value on_cpu, Value on_gpu) const {
    return pick(published, args_.device->shares_host_memory != 0 ? on_cpu : on_gpu);
  }

  // The inputs, the hidden layers that `key` lists, and the outputs.
  std::vector<int> widths(const char* key, const sdk::Numbers& fallback, int inputs,
                          int outputs) const {
    std::vector<int> widths = integers(key, fallback, {1, kMaxLayerWidth});
    if (std::ssize(widths) > kMaxLayers) {
      reject(key, "has more than the limit of " + std::to_string(kMaxLayers) + " layers");
    }
    widths.insert(widths.begin(), inputs);
    widths.push_back(outputs);
    return widths;
  }

  // The named observation group. If the task lacks it, rejects `key`, the setting that needs it,
  // and suggests its `contents`.
  const TandemObservationGroup& group(const char* key, const std::string& name,
                                      const std::string& contents = "") const {
    for (size_t i = 0; i < args_.group_count; ++i) {
      if (args_.groups[i]->name == name) return *args_.groups[i];
    }
    reject(key, "needs the observation group \"" + name + "\"; add task.observations." + name +
                    (contents.empty() ? "" : " " + contents));
  }

  // For an algorithm that cannot train a recurrent policy, for the given `reason`.
  void refuse_memory(const std::string& reason) const {
    const std::string memory = has("memory") ? text("memory", "none") : "none";
    if (memory == "none") return;
    reject("memory",
           "\"" + memory + "\" cannot work with " + reason + "; use --algo ppo or distill");
  }

  // The task's mirrors. If it has none, rejects `key`, the setting that needs them.
  TaskMirrors mirrors(const char* key) const {
    if (args_.mirror_problem != nullptr) {
      reject(key, std::string(args_.mirror_problem) + ", or turn this setting off");
    }
    using sdk::Mirror;
    return {Mirror::part_of(args_.observation_mirror, 0, args_.observation_width),
            Mirror::part_of(args_.critic_observation_mirror, 0, args_.critic_observation_width),
            Mirror::part_of(args_.action_mirror, 0, args_.action_width)};
  }

 private:
  const TandemLearnerArgs& args_;
};

}  // namespace tandem::algos
