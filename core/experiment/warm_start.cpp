#include "experiment/warm_start.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "experiment/changes.hpp"
#include "experiment/run_folder.hpp"

namespace tandem {
namespace {

struct InputMap {
  std::vector<int32_t> stored_column;  // for each of the actor's inputs; -1 if it is new
  sdk::Texts new_terms;
};

// Throws unless the actor keeps all of the checkpoint's inputs and has the same action space.
InputMap map_inputs(const Session& session, const Archive& archive) {
  const Task& task = session.task;
  Signature::Layout kept = Signature::find_stored_inputs(task, archive);
  if (kept.empty() || !session.learner.can_warm_start()) kept = task.actor().layout;
  InputMap map{std::vector<int32_t>(task.actor().width, -1), {}};
  int stored_width = 0;
  for (auto& [term, column] : kept) {
    std::iota(&map.stored_column[column], &map.stored_column[column] + term->width(), stored_width);
    column = std::exchange(stored_width, stored_width + term->width());
  }
  Signature(task, session.config.resolved().at("algorithm"), kept)
      .check(archive, Signature::Network::kActor);
  for (const auto& [term, column] : task.actor().layout) {
    if (term->width() > 0 && map.stored_column[column] < 0) map.new_terms.push_back(term->label);
  }
  return map;
}

}  // namespace

sdk::Texts warm_start(Session& session, const std::string& source) {
  const RunFolder run = RunFolder::open(source);
  const auto [progress, archive] = run.read_checkpoint("tandem train --init-from");
  const InputMap inputs = map_inputs(session, archive);
  const bool same_critic_inputs =
      session.signature.mismatch(archive, Signature::Network::kCritic).empty();

  sdk::Texts notes{fmt::format("Loaded the policy of {}, iteration {}.", run.path().string(),
                               progress.iteration)};
  if (session.config.keeps_initial_interface()) {
    notes.emplace_back(
        "The action's scale and the settings of the actor's observations, except noise and delay, "
        "default to "
        "that run's.");
  }
  if (!inputs.new_terms.empty()) {
    notes.push_back(fmt::format("The actor has new inputs, whose weights start at zero: {}.",
                                fmt::join(inputs.new_terms, ", ")));
  }
  if (session.learner.can_warm_start()) {
    const sdk::Texts plugin_notes =
        session.learner.warm_start(archive, inputs.stored_column, same_critic_inputs);
    notes.insert(notes.end(), plugin_notes.begin(), plugin_notes.end());
  } else {
    session.learner.load(archive, same_critic_inputs ? TANDEM_PART_WEIGHTS : TANDEM_PART_POLICY);
    notes.emplace_back(same_critic_inputs ? "Any critic is loaded too."
                                          : "The critic's inputs differ, so it starts anew.");
  }

  const std::vector<Change> changes = find_changes(
      learning_settings(read_json_object(run.manifest())), learning_settings(session.manifest()));
  notes.emplace_back(changes.empty() ? "The task and the algorithm are as in that run."
                                     : "These settings differ from that run's:");
  for (const Change& change : changes) notes.push_back("  " + change.text());
  return notes;
}

}  // namespace tandem
