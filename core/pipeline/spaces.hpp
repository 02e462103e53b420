// All that a learner knows of a task: its observation groups, its actions and their mirrors.
#pragma once

#include "env/task.hpp"
#include "tandem/abi/algorithm.h"

namespace tandem {

struct GroupSpace {
  struct Term {
    std::string label;
    TandemObservedTerm place;  // without its label
  };

  std::string name;
  int width;
  int source_group;  // its own index, or that of a group with the same values
  sdk::Mirror mirror{};
  std::vector<Term> terms{};
};

struct Spaces {
  static Spaces of(const Task& task);
  // The group's index, or -1.
  int find_group(const std::string& name) const;

  std::vector<GroupSpace> groups;  // the actor's, the critic's, then others
  int action;
  sdk::Mirror action_mirror{};
  std::string mirror_problem{};  // empty if the actor, the critic and the action have mirrors
  double control_dt = 0;
};

// An ABI view of `groups`, which must outlive it.
class GroupList {
 public:
  explicit GroupList(const std::vector<GroupSpace>& groups);
  GroupList(const GroupList&) = delete;
  GroupList& operator=(const GroupList&) = delete;

  const TandemObservationGroup* const* data() const { return pointers_.data(); }

 private:
  std::deque<TandemObservedTerm> terms_;
  std::deque<std::vector<const TandemObservedTerm*>> term_pointers_;
  std::deque<TandemObservationGroup> groups_;
  std::vector<const TandemObservationGroup*> pointers_;
};

}  // namespace tandem
