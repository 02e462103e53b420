// The terms of a task, and the lists and observation groups that they form.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "env/entity.hpp"

namespace tandem {

inline constexpr int kMaxDelaySteps = 50;  // control steps

// One entry of a task.
struct Term {
  std::string id;     // its place in the task, such as "rewards/alive"
  std::string label;  // its key, such as "alive"
  int variant = -1;   // the only one that has it, or -1
  Provider provider{};
  TandemTermApi api{};
  std::vector<Handle<TandemTerm>> handles{};  // one, or one for each variant
  TandemTermInfo info{};
  std::map<std::string, std::string> published{};  // JSON texts
  std::set<std::string> inherited{};               // published keys that come from its commands
  Json settings{};                                 // those that it read, with their defaults
  sdk::Texts commands{};                           // labels of the commands that it reads

  int index = 0;                   // among all terms of the task
  int column = 0;                  // of its first output, among those of its list
  double weight = 0;               // of a reward
  sdk::Mirror mirror{};            // of one frame of its outputs, or of its actions
  const Entity* joints = nullptr;  // those that it selected, if it reads "joints"

  // Of an observation or an action. The host leaves them to a term that reads their keys itself.
  std::optional<sdk::Bounds> clip{};
  sdk::Bounds delay_steps{0, 0};  // control steps

  sdk::Numbers scale{}, noise{};     // of an observation, for each value
  bool delays_in_substeps = false;   // of an action; otherwise its delay blends two controls
  int history = 1;                   // number of stacked frames, oldest first
  std::vector<int32_t> actuators{};  // that an action drives
  bool is_time_limit = false;        // of a termination: truncation, not failure
  bool in_training = true;           // of a termination; false: it applies only in evaluation
  bool at_end = false;               // of a score: it counts only an episode's last step

  // Its id less the variant, which terms of several variants may share.
  std::string metric() const {
    return variant < 0 ? id : id.substr(id.find('/', id.find('/') + 1) + 1);
  }
  bool serves(int other) const { return variant < 0 || variant == other; }
  int width() const { return info.width * history; }
  void clip_values(float* values) const {
    for (int i = 0; clip && i < info.width; ++i) {
      values[i] = static_cast<float>(std::clamp<double>(values[i], clip->low, clip->high));
    }
  }
  // One number if all values have the same.
  Json scale_as_json() const {
    const bool is_uniform =
        std::adjacent_find(scale.begin(), scale.end(), std::not_equal_to()) == scale.end();
    return is_uniform ? Json(scale.empty() ? 1 : scale.front()) : Json(scale);
  }
  bool applies_wrenches() const {
    return provider.offer->kind == "event" || provider.offer->kind == "action";
  }
};

struct TermList {
  std::vector<Term> terms;
  int width = 0;
};

// A group's tensor name in checkpoints and replay files.
inline std::string stored_group_name(const std::string& group) {
  return group == "actor"    ? "observation"
         : group == "critic" ? "critic_observation"
                             : "groups/" + group;
}

// A named vector of observations: its own terms, and copies of the groups that it includes.
struct ObservationGroup : TermList {
  struct Inclusion {
    int group, column;
  };
  struct PlacedTerm {
    const Term* term;
    int column;
  };

  std::string name;
  std::vector<Inclusion> included;
  std::vector<PlacedTerm> layout;  // own and included terms, in the order of their columns
  int source_group = 0;            // its own index, or that of the group that it aliases

  std::string stored_name() const { return stored_group_name(name); }
};

// The indices of the two groups that every task has.
inline constexpr int kActorGroup = 0, kCriticGroup = 1;

}  // namespace tandem
