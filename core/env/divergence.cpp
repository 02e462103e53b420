#include "env/divergence.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "env/term_choice.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

std::string explain_own_term(const Task& task, const Term& term) {
  return fmt::format(
      "The term {} gave NaN, or a value over task.divergence_limit ({}). Look in it for a division "
      "by zero, or a root or logarithm of a negative number",
      term.id, task.divergence_limit);
}

}  // namespace

void warn_of_own_term(const Task& task, int cause) {
  if (cause == task.term_count()) return;
  const Term& term = *task.all_terms()[cause];
  if (is_user_term(term.provider.offer->name))
    warn("a step counts as diverged. " + explain_own_term(task, term));
}

std::string explain_divergence(const Task& task, const RolloutStats& stats) {
  const std::vector<const Term*> terms = task.all_terms();
  const auto& counts = stats.divergences;
  const auto cause = std::max_element(counts.begin(), counts.end()) - counts.begin();
  if (cause == std::ssize(terms)) {
    const bool is_single_precision = task.model.provider().offer->name == "simd";
    return fmt::format(
        "The simulation became unstable. {}Give the model <option integrator=\"implicitfast\">, "
        "and "
        "its light links' joints an armature such as 0.01; check that no episode starts with geoms "
        "inside each other; or lower task.physics_dt or task.robot.kp",
        is_single_precision ? "If --sim mujoco holds, single precision was the cause. " : "");
  }
  if (terms[cause]->provider.offer->kind == "action") {
    return "The policy's actions were not finite, or were over task.divergence_limit. Lower "
           "algorithm.learning_rate";
  }
  if (is_user_term(terms[cause]->provider.offer->name))
    return explain_own_term(task, *terms[cause]);
  return fmt::format(
      "The term {} was not finite, or was over task.divergence_limit ({}). Lower its {}, or raise "
      "that limit",
      terms[cause]->id, task.divergence_limit,
      terms[cause]->provider.offer->kind == "reward" ? "weight" : "scale");
}

}  // namespace tandem
