#include "env/task.hpp"

#include <cmath>

#include "env/term_setup.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

constexpr int kMostSubsteps = 1000;
constexpr int kLongestHistory = 1000;
constexpr int kLongestDelay = 50;  // control steps
constexpr int kWidestList = 1 << 16;

}  // namespace

Task::Task(const Catalog& catalog, const Section& task, const Section& physics)
    : name(task.text("name", "task")),
      model_file(task.section("robot").path("model", sdk::kRequired)),
      scene(catalog, task.section("scene"), model_file),
      model(catalog, physics, scene.path()),
      control_dt(task.number("control_dt", 0.02, {1e-5, 10})),
      robot(model, task.section("robot"), control_dt) {
  task.check_format(1);
  task.text("description", "");
  read_timing(task);
  divergence_limit = task.number("divergence_limit", 1e4, {1, 1e15});
  layout.servos = robot.servos();
  if (task.has("ground")) {
    ground = task.text("ground", sdk::kRequired);
    model.find(TANDEM_OBJECT_GEOM, ground, task, "ground");
  }

  // A misspelt section is the likelier fault than whatever its absence would cause.
  for (const char* key : {"commands", "action", "events", "terminations", "rewards", "scores",
                          "observations", "curricula"}) {
    task.section(key);
  }
  task.finish();

  read_list(catalog, task.section("commands"), "commands", "command", commands);
  read_action(catalog, task.section("action"));
  read_list(catalog, task.section("events"), "events", "event", events);
  read_list(catalog, task.section("terminations"), "terminations", "termination", terminations);
  read_list(catalog, task.section("rewards"), "rewards", "reward", rewards);
  read_list(catalog, task.section("scores"), "scores", "reward", scores);
  read_observations(catalog, task.section("observations"));
  read_list(catalog, task.section("curricula"), "curricula", "curriculum", curricula);
  if (rewards.terms.empty()) task.reject("rewards", "is empty; list at least one reward term");
}

void Task::read_timing(const Section& task) {
  layout.timestep = task.number("physics_dt", model.info().timestep, {1e-6, 10});
  const double ratio = control_dt / layout.timestep;
  substeps = static_cast<int>(std::lround(ratio));
  if (substeps < 1 || substeps > kMostSubsteps || std::abs(ratio - substeps) > 1e-4 * ratio) {
    task.reject(task.has("physics_dt") ? "physics_dt" : "control_dt",
                fmt::format("control_dt ({}) must be 1 to {} whole times physics_dt ({})",
                            control_dt, kMostSubsteps, layout.timestep));
  }
  const double seconds = task.number("episode_seconds", 20, {control_dt, control_dt * 1e9});
  episode_steps = static_cast<int>(std::lround(seconds / control_dt));
}

void Task::read_action(const Catalog& catalog, const Section& section) {
  action = read_term(catalog, section, "action", "action", "joint_position");
  if (!section.was_read("delay_seconds")) {
    const auto [low, high] =
        section.interval("delay_seconds", sdk::Numbers{0, 0}, {0, kLongestDelay * control_dt});
    delay_steps = {low / control_dt, high / control_dt};
  }
  section.finish();
}

void Task::read_observations(const Catalog& catalog, const Section& observations) {
  const Section actor_section = observations.section("actor");
  const Section critic_section = observations.section("critic");
  observations.finish();
  read_list(catalog, actor_section, "actor", "observation", actor);
  if (actor.width == 0) actor_section.reject("", "is empty; list at least one observation term");
  read_list(catalog, critic_section, "critic", "observation", critic);
  if (critic.width == 0) {
    actor_column_in_critic = 0;
    critic.width = actor.width;
  }
}

void Task::read_list(const Catalog& catalog, const Section& list, const std::string& id,
                     const std::string& kind, TermList& into) {
  for (const std::string& label : list.keys()) {
    const Section entry = list.section(label);
    if (&into == &critic && label == "actor") {
      actor_column_in_critic = into.width;
      into.width += actor.width;
      entry.finish();
      continue;
    }
    Term term = read_term(catalog, entry, fmt::format("{}/{}", id, label), kind, label);
    if (&into == &rewards) term.weight = entry.number("weight", sdk::kRequired);
    if (kind == "observation") {
      term.scale = entry.number("scale", 1);
      term.noise = entry.number("noise", 0, sdk::kNotNegative);
      term.history = entry.integer("history", 1, {1, kLongestHistory});
    }
    if (kind == "termination") term.is_time_limit = entry.flag("time_limit", false);
    entry.finish();
    term.column = into.width;
    into.width += term.width();
    if (into.width > kWidestList) {
      list.reject("", fmt::format("has more than the limit of {} values", kWidestList));
    }
    into.terms.push_back(std::move(term));
  }
  list.finish();
}

Term Task::read_term(const Catalog& catalog, const Section& entry, const std::string& id,
                     const std::string& kind, const std::string& label) {
  const char* naming_key = entry.has("term") ? "term" : "";
  Term term{.id = id, .label = label, .index = term_count_++};
  term.provider = catalog.select(kind, entry.text("term", label), entry, naming_key);
  entry.settle("term", term.provider.offer->name);
  term.api = load_term(term.provider);
  set_up_term(*this, entry, term);
  if (kind == "reward" || kind == "termination") term.info.width = 1;
  return term;
}

const Term* Task::velocity_command() const {
  for (const Term& term : commands.terms) {
    if (term.provider.offer->name == "velocity") return &term;
  }
  return nullptr;
}

std::vector<const Term*> Task::all_terms() const {
  std::vector<const Term*> all(term_count_, &action);
  for (const TermList* list :
       {&commands, &events, &terminations, &rewards, &scores, &actor, &critic, &curricula}) {
    for (const Term& term : list->terms) all[term.index] = &term;
  }
  return all;
}

}  // namespace tandem
