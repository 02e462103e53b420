#include "env/task_mirrors.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tandem {
namespace {

sdk::Mirror unknown_mirror(int width) {
  return {std::vector<int32_t>(width, -1), std::vector<float>(width)};
}

void place_mirror(const Term& term, int column, sdk::Mirror& whole) {
  const sdk::Mirror& part = term.mirror;
  for (int frame = 0; frame < term.history; ++frame, column += term.info.width) {
    for (size_t i = 0; i < part.source.size(); ++i) {
      whole.source[column + i] = column + part.source[i];
      whole.sign[column + i] = part.sign[i];
    }
  }
}

}  // namespace

sdk::Mirror action_mirror(const Task& task) {
  return sdk::Mirror::part_of(partial_mirror(task.actions).view(), 0, task.action_width());
}

sdk::Mirror mirror_of(const ObservationGroup& group) {
  sdk::Mirror whole = unknown_mirror(group.width);
  for (const auto& [term, column] : group.layout) place_mirror(*term, column, whole);
  return std::count(whole.source.begin(), whole.source.end(), -1) == 0 ? whole : sdk::Mirror{};
}

sdk::Mirror partial_mirror(const TermList& list) {
  sdk::Mirror whole = unknown_mirror(list.width);
  for (const Term& term : list.terms) place_mirror(term, term.column, whole);
  return whole;
}

std::string mirror_problem(const Task& task) {
  if (task.robot.view().mirror.source == nullptr) {
    return "the task does not pair its left and right joints; add task.robot.mirror";
  }
  if (action_mirror(task).empty()) {
    return "the task's action has no mirror image; make its scale, clip and joints, and "
           "task.robot.default_pos, agree with task.robot.mirror";
  }
  for (const ObservationGroup* group : {&task.actor(), &task.critic()}) {
    for (const auto& [term, column] : group->layout) {
      if (term->info.width > 0 && term->mirror.empty()) {
        return fmt::format(
            R"(the observation {} has no mirror image; give it one, such as "mirror": [1, -1, 1] with a sign for each value)",
            term->id);
      }
    }
  }
  return "";
}

}  // namespace tandem
