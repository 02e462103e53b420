#include "pipeline/spaces.hpp"

#include <algorithm>

#include "env/task_mirrors.hpp"

namespace tandem {

Spaces Spaces::of(const Task& task) {
  Spaces spaces{{},
                task.action_width(),
                tandem::action_mirror(task),
                tandem::mirror_problem(task),
                task.control_dt};
  for (const ObservationGroup& group : task.groups) {
    GroupSpace space{group.name, group.width, group.source_group, mirror_of(group)};
    for (const auto& [term, column] : group.layout) {
      TandemObservedTerm place{sizeof(place), nullptr, column, term->info.width, term->history, {}};
      std::copy_n(term->info.shape, std::size(place.shape), place.shape);
      space.terms.push_back({term->label, place});
    }
    spaces.groups.push_back(std::move(space));
  }
  return spaces;
}

int Spaces::find_group(const std::string& name) const {
  const auto found = std::find_if(groups.begin(), groups.end(),
                                  [&](const GroupSpace& group) { return group.name == name; });
  return found == groups.end() ? -1 : static_cast<int>(found - groups.begin());
}

GroupList::GroupList(const std::vector<GroupSpace>& groups) {
  for (const GroupSpace& group : groups) {
    auto& pointers = term_pointers_.emplace_back();
    for (const GroupSpace::Term& term : group.terms) {
      terms_.emplace_back(term.place).label = term.label.c_str();
      pointers.push_back(&terms_.back());
    }
    groups_.push_back({sizeof(TandemObservationGroup), group.name.c_str(), group.width,
                       group.mirror.view(), pointers.size(), pointers.data()});
    pointers_.push_back(&groups_.back());
  }
}

}  // namespace tandem
