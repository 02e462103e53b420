#include "env/task_mirrors.hpp"

#include <fmt/format.h>

namespace tandem {
namespace {

sdk::Mirror mirror_of(const Term& term) {
  return sdk::Mirror::part_of(term.info.mirror, 0, term.info.width);
}

void place(const sdk::Mirror& part, int column, sdk::Mirror& whole) {
  for (size_t i = 0; i < part.source.size(); ++i) {
    whole.source[column + i] = column + part.source[i];
    whole.sign[column + i] = part.sign[i];
  }
}

std::string find_problem(const Task& task) {
  if (task.robot.view().mirror.source == nullptr) {
    return "the task does not pair its left and right joints; add task.robot.mirror";
  }
  if (mirror_of(task.action).empty()) {
    return "the task's action has no mirror image; make task.action.scale and "
           "task.robot.default_pos agree with task.robot.mirror";
  }
  for (const TermList* list : {&task.actor, &task.critic}) {
    for (const Term& term : list->terms) {
      if (term.info.width > 0 && mirror_of(term).empty()) {
        return fmt::format("the observation {} has no mirror image; remove it", term.id);
      }
    }
  }
  return "";
}

}  // namespace

sdk::Mirror mirror_of(const TermList& list) {
  sdk::Mirror whole{std::vector<int32_t>(list.width, -1), std::vector<float>(list.width)};
  for (const Term& term : list.terms) {
    for (int frame = 0; frame < term.history; ++frame) {
      place(mirror_of(term), term.column + frame * term.info.width, whole);
    }
  }
  return whole;
}

TaskMirrors::TaskMirrors(const Task& task) : problem(find_problem(task)) {
  if (!problem.empty()) return;
  observation = mirror_of(task.actor);
  critic_observation = mirror_of(task.critic);
  if (task.actor_column_in_critic >= 0) {
    place(observation, task.actor_column_in_critic, critic_observation);
  }
  action = mirror_of(task.action);
}

}  // namespace tandem
