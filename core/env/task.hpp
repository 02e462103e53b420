// A task description, checked and bound to a model. It is constant, and has no environments yet.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "env/batch.hpp"
#include "env/robot.hpp"
#include "env/scene.hpp"

namespace tandem {

// One entry of a task.
struct Term {
  std::string id;     // its place in the task, such as "rewards/alive"
  std::string label;  // its key, such as "alive"
  Provider provider{};
  TandemTermApi api{};
  Handle<TandemTerm> handle{nullptr, nullptr};
  TandemTermInfo info{};
  std::map<std::string, std::string> published{};  // JSON texts
  std::set<std::string> inherited{};               // those keys that its commands published
  sdk::Texts commands{};                           // the labels of those that it reads

  int index = 0;      // among all terms of the task
  int column = 0;     // of its first output, among those of its list
  double weight = 0;  // of a reward
  double scale = 1;   // of an observation
  double noise = 0;
  int history = 1;             // the frames that it lists, oldest first
  bool is_time_limit = false;  // of a termination that is no failure

  int width() const { return info.width * history; }
  bool applies_wrenches() const {
    return provider.offer->kind == "event" || provider.offer->kind == "action";
  }
};

struct TermList {
  std::vector<Term> terms;
  int width = 0;
};

class Task {
 public:
  // `task` and `physics` are sections of the run manifest.
  Task(const Catalog& catalog, const Section& task, const Section& physics);

  std::vector<const Term*> all_terms() const;
  int term_count() const { return term_count_; }
  // The first command of the term "velocity", or null.
  const Term* velocity_command() const;
  int action_width() const { return action.info.width; }
  int observation_width() const { return actor.width; }
  int critic_observation_width() const { return critic.width; }

  const std::string name;
  const std::string model_file;  // as the task names it
  const Scene scene;
  const Model model;
  const double control_dt;
  const Robot robot;
  int substeps = 0;
  int episode_steps = 0;
  double divergence_limit = 0;
  std::string ground;  // a geom; empty if the task names none
  sdk::Bounds delay_steps{0, 0};
  BatchLayout layout;
  // For each of the layout's parameters, the lowest and highest value that events give it.
  std::deque<std::array<double, 2>> parameter_ranges;
  // For each wrench that a term applies, its body's place in the layout.
  std::vector<int32_t> wrench_slots;

  Term action;
  TermList commands, events, terminations, rewards, scores, actor, critic, curricula;
  int actor_column_in_critic =
      -1;  // where the critic's observation repeats the actor's, if it does

 private:
  void read_timing(const Section& task);
  void read_action(const Catalog& catalog, const Section& section);
  void read_observations(const Catalog& catalog, const Section& observations);
  void read_list(const Catalog& catalog, const Section& list, const std::string& id,
                 const std::string& kind, TermList& into);
  Term read_term(const Catalog& catalog, const Section& entry, const std::string& id,
                 const std::string& kind, const std::string& label);

  int term_count_ = 0;
};

}  // namespace tandem
