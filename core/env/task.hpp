// A task description, checked and bound to a model. It is constant, and has no environments yet.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "env/batch.hpp"
#include "env/entity.hpp"
#include "env/scene.hpp"
#include "env/term.hpp"
#include "env/variants.hpp"

namespace tandem {

class Task {
 public:
  // `task` and `physics` are sections of the run manifest.
  Task(const Catalog& catalog, const Section& task, const Section& physics);

  std::vector<const Term*> all_terms() const;
  int term_count() const { return term_count_; }
  // The term's label, after its variant's name and a slash if it has one.
  std::string full_label(const Term& term) const;
  // The first command of the term "velocity" that all environments have, or null.
  const Term* velocity_command() const;
  // How much of the randomisation applies at a step of training, from 0 to 1.
  double randomisation_share(uint64_t step) const;
  int action_width() const { return action_width_; }
  const ObservationGroup& actor() const { return groups[kActorGroup]; }
  const ObservationGroup& critic() const { return groups[kCriticGroup]; }
  // The group's index, or -1.
  int find_group(const std::string& name) const;
  // The `wanted` groups and all that they include, in dependency order.
  std::vector<int> groups_needed_for(const std::vector<int>& wanted) const;

  const std::string user_code;  // as in the catalog
  const std::string name;
  const std::string model_file;  // as the task names it
  const Scene scene;
  const Model model;
  Variants variants;
  const double control_dt;
  Entity robot;
  std::map<std::string, Entity> entities;  // the others
  std::deque<Entity> joint_subsets;        // that terms select
  int substeps = 0;
  int episode_steps = 0;  // of the longest variant
  double divergence_limit = 0;
  std::string ground;  // a geom; empty if the task names none
  BatchLayout layout;
  // For each wrench that a term applies, its body's index in `layout.pushed_bodies`.
  std::vector<int32_t> wrench_slots;

  TermList commands, actions, events, terminations, rewards, scores, curricula;
  std::vector<ObservationGroup> groups;

 private:
  // Where an entry stands in the task.
  struct Place {
    std::string list, kind, id, label;
    int variant = -1;
  };

  void read_timing(const Section& task);
  void read_ramp(const Section& ramp);
  void read_actions(const Catalog& catalog, const Section& task);
  void read_observations(const Catalog& catalog, const Section& task);
  // `including` is the stack of groups that include this one, to detect cycles.
  void read_group(const Catalog& catalog, const Section& task, int index,
                  std::vector<int> including);
  void read_list(const Catalog& catalog, const Section& list, const Place& place, TermList& into);
  // The task's list `key`, and then each variant's.
  void read_lists(const Catalog& catalog, const Section& task, const char* key, const char* kind,
                  TermList& into);
  void append_term(const Catalog& catalog, const Section& entry, const Place& place,
                   TermList& into);

  double ramp_start_ = 1;
  sdk::Bounds ramp_steps_{0, 0};
  int term_count_ = 0;
  int action_width_ = 0;          // 0 until all actions are read
  std::vector<int> group_order_;  // in dependency order
};

}  // namespace tandem
