#include "experiment/best_checkpoint.hpp"

#include "experiment/evaluation.hpp"
#include "host/error.hpp"
#include "host/names.hpp"

namespace tandem {

void check_best_settings(Session& session) {
  const std::optional<BestSettings>& best = session.settings.best;
  if (!best) return;
  const Section section = session.config.root().section("checkpoint").section("best");
  const Task& task = session.task;
  sdk::Texts keys{"reward", "survived", "episode_return", "episode_seconds"};
  for (const TermList* list : {&task.scores, &task.rewards}) {
    for (const Term& term : list->terms) keys.push_back(term.metric());
  }
  if (std::find(keys.begin(), keys.end(), best->key) == keys.end()) {
    section.reject(best->is_lowest ? "lowest" : "highest", unknown_name("score", best->key, keys));
  }
  if (best->envs < task.variants.count())
    section.reject("envs", "give one for each variant or more");
}

void keep_if_best(const Session& session, const RunFolder& folder, int64_t iteration,
                  const StopFlag& stop) {
  const BestSettings& best = *session.settings.best;
  const char* goal = best.is_lowest ? "lowest" : "highest";
  const Json value = evaluate(CurrentPolicy(session), best.envs, stop).value(best.key, Json());
  if (!value.is_number()) return;
  if (fs::exists(folder.best_record())) {
    const Json record = read_json_object(folder.best_record());
    const Json before = record.value("value", Json());
    if (record.value(goal, "") == best.key && (best.is_lowest ? before < value : before > value))
      return;
  }
  folder.keep_checkpoint(iteration, "best");
  write_atomically(folder.best_record(),
                   pretty({{"iteration", iteration}, {goal, best.key}, {"value", value}}));
}

}  // namespace tandem
