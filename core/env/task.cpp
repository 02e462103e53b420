#include "env/task.hpp"

#include <algorithm>
#include <cmath>

#include "env/motors.hpp"
#include "env/term_choice.hpp"
#include "env/term_options.hpp"
#include "env/term_setup.hpp"
#include "host/error.hpp"
#include "host/names.hpp"

namespace tandem {
namespace {

constexpr int kMaxSubsteps = 1000;
constexpr int kMaxListWidth = 1 << 16;
constexpr size_t kMaxGroups = 32;
// A term's id begins with its group's name, and must be unique.
const std::set<std::string> kReservedGroupNames{"commands",     "events",    "rewards", "scores",
                                                "terminations", "curricula", "actions", "variants"};

void widen(const Section& section, TermList& list, int columns) {
  list.width += columns;
  if (list.width > kMaxListWidth) {
    section.reject("", fmt::format("its list has more than the limit of {} values", kMaxListWidth));
  }
}

// The section of each variant that the task lists.
std::vector<Section> variant_sections(const Section& task, const Variants& variants) {
  std::vector<Section> sections;
  for (int i = 0; variants.are_listed() && i < variants.count(); ++i) {
    sections.push_back(task.section("variants").section(variants[i].name));
  }
  return sections;
}

}  // namespace

Task::Task(const Catalog& catalog, const Section& task, const Section& physics)
    : user_code(catalog.user_code),
      name(task.text("name", "task")),
      model_file(task.section("robot").path("model", sdk::kRequired)),
      scene(catalog, task.section("scene"), model_file),
      model(catalog, physics, scene.path()),
      variants(catalog, task, physics, model_file, model),
      control_dt(task.number("control_dt", 0.02, {1e-5, 10})),
      robot(model, task.section("robot"), control_dt, Entity::Kind::kDriven) {
  task.check_format(1);
  task.text("description", "");
  read_timing(task);
  if (task.has("randomisation_ramp")) read_ramp(task.section("randomisation_ramp"));
  divergence_limit = task.number("divergence_limit", 1e4, {1, 1e15});
  task.text("$schema", "");
  if (task.has("ground")) {
    const sdk::ModelNames names = model.names(task, "ground");
    ground = names.name({TANDEM_OBJECT_GEOM,
                         names.object(TANDEM_OBJECT_GEOM, task.text("ground", sdk::kRequired))});
    if (ground.empty()) task.reject("ground", "the geom has no name; give it one in the model");
  }
  const Section others = task.section("entities");
  for (const std::string& label : others.keys()) {
    if (label == "robot") others.reject("robot", "is the name of task.robot; choose another");
    entities.try_emplace(label, model, others.section(label), control_dt, Entity::Kind::kPassive);
  }
  others.finish();

  // Check section names first, so that a typo is reported rather than its side effects.
  for (const char* key : {"commands", "action", "actions", "events", "terminations", "rewards",
                          "scores", "observations", "curricula"}) {
    task.section(key);
  }
  task.finish();
  for (const Section& variant : variant_sections(task, variants)) {
    for (const char* key :
         {"commands", "events", "terminations", "rewards", "scores", "observations"}) {
      variant.section(key);
    }
    variant.finish();
  }

  read_lists(catalog, task, "commands", "command", commands);
  read_actions(catalog, task);
  read_lists(catalog, task, "events", "event", events);
  read_lists(catalog, task, "terminations", "termination", terminations);
  read_lists(catalog, task, "rewards", "reward", rewards);
  read_lists(catalog, task, "scores", "reward", scores);
  read_observations(catalog, task);
  read_list(catalog, task.section("curricula"), {"curricula", "curriculum", "curricula", ""},
            curricula);
  for (int i = 0; i < variants.count(); ++i) {
    const auto serves = [i](const Term& term) { return term.serves(i); };
    if (std::any_of(rewards.terms.begin(), rewards.terms.end(), serves)) continue;
    task.reject("rewards",
                variants.are_listed()
                    ? fmt::format("has no term for the variant {}; list one", variants[i].name)
                    : "is empty; list at least one reward term");
  }
  const std::vector<const Term*> terms = all_terms();
  if (!user_code.empty() && std::none_of(terms.begin(), terms.end(), [](const Term* term) {
        return term->provider.offer->name == "python";
      })) {
    warn(R"(--terms has no effect, since no entry of the task has "python": "FUNCTION")");
  }
  for (const auto& [label, entity] : entities) {
    if (!entity.is_used) others.warn(label.c_str(), "has no effect, since no term names it");
  }
}

void Task::read_timing(const Section& task) {
  layout.timestep = task.number("physics_dt", model.info().timestep, {1e-6, 10});
  const double ratio = control_dt / layout.timestep;
  substeps = static_cast<int>(std::lround(ratio));
  if (substeps < 1 || substeps > kMaxSubsteps || std::abs(ratio - substeps) > 1e-4 * ratio) {
    task.reject(task.has("physics_dt") ? "physics_dt" : "control_dt",
                fmt::format("control_dt ({}) must be 1 to {} whole times physics_dt ({})",
                            control_dt, kMaxSubsteps, layout.timestep));
  }
  const auto read_steps = [&](const Section& section) {
    const double seconds = section.number("episode_seconds", 20, {control_dt, control_dt * 1e9});
    return static_cast<int>(std::lround(seconds / control_dt));
  };
  const int steps = variants[0].episode_steps = read_steps(task);
  const std::vector<Section> sections = variant_sections(task, variants);
  for (int i = 0; i < std::ssize(sections); ++i) {
    variants[i].episode_steps =
        sections[i].has("episode_seconds") ? read_steps(sections[i]) : steps;
    if (variants.chosen() < 0) episode_steps = std::max(episode_steps, variants[i].episode_steps);
  }
  episode_steps = std::max(episode_steps, variants.first().episode_steps);
}

void Task::read_ramp(const Section& ramp) {
  ramp_start_ = ramp.number("start", 0, sdk::kFraction);
  ramp_steps_ = ramp.interval("steps", sdk::kRequired, sdk::kNotNegative);
  ramp.finish();
}

double Task::randomisation_share(uint64_t step) const {
  const auto now = static_cast<double>(step);
  if (now >= ramp_steps_.high) return 1;
  if (now <= ramp_steps_.low) return ramp_start_;
  return std::lerp(ramp_start_, 1.0,
                   (now - ramp_steps_.low) / (ramp_steps_.high - ramp_steps_.low));
}

void Task::read_actions(const Catalog& catalog, const Section& task) {
  const Section single = task.section("action");
  const Section several = task.section("actions");
  if (several.keys().empty()) {
    append_term(catalog, single, {"actions", "action", "action", "action"}, actions);
  } else if (!single.keys().empty()) {
    task.reject("actions", R"(the task has an "action" too; remove it, or set it to null)");
  }
  read_list(catalog, several, {"actions", "action", "actions", ""}, actions);
  action_width_ = actions.width;

  robot.make_servos(model, task.section("robot"), layout);
  read_motors(model, robot, task.section("robot"), layout);
  // An action may have asked for a gain before it was read.
  for (size_t i = 0; i < layout.parameters.size(); ++i) {
    const double value = nominal_value(model, layout, layout.parameters[i]);
    const TandemField field = layout.parameters[i].field;
    if (field != TANDEM_FIELD_KP && field != TANDEM_FIELD_KD) continue;
    for (Variant& variant : variants) variant.parameter_ranges[i] = {value, value};
  }
}

void Task::read_observations(const Catalog& catalog, const Section& task) {
  const Section observations = task.section("observations");
  sdk::Texts names{"actor", "critic"};
  for (const std::string& name : observations.keys()) {
    if (name == names[kActorGroup] || name == names[kCriticGroup]) continue;
    for (const int index : {kActorGroup, kCriticGroup}) {
      if (edit_distance(name, names[index]) > 1) continue;
      observations.reject(name.c_str(), unknown_name("key", name, {names[index]}));
    }
    if (name.find('/') != std::string::npos || kReservedGroupNames.contains(name)) {
      observations.reject(name.c_str(), "has a slash, or names another part of a task; rename it");
    }
    names.push_back(name);
  }
  if (names.size() > kMaxGroups) {
    observations.reject("", fmt::format("has more than the limit of {} groups", kMaxGroups));
  }
  groups.resize(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    groups[i].name = names[i];
    observations.section(names[i]);
  }
  observations.finish();
  for (int i = 0; i < std::ssize(groups); ++i) read_group(catalog, task, i, {});
  for (const Section& variant : variant_sections(task, variants)) {
    variant.section("observations").finish();
  }
}

void Task::read_group(const Catalog& catalog, const Section& task, int index,
                      std::vector<int> including) {
  if (std::count(group_order_.begin(), group_order_.end(), index) != 0) return;
  including.push_back(index);
  ObservationGroup& group = groups[index];
  const Section list = task.section("observations").section(group.name);
  const auto include = [&](int other) {
    if (std::count(including.begin(), including.end(), other) != 0) {
      list.reject("", fmt::format("includes \"{}\", which includes it; remove one of the two",
                                  groups[other].name));
    }
    read_group(catalog, task, other, including);
    group.included.push_back({other, group.width});
    for (const auto& [term, column] : groups[other].layout) {
      group.layout.push_back({term, group.width + column});
    }
    widen(list, group, groups[other].width);
  };
  for (const std::string& label : list.keys()) {
    const Section entry = list.section(label);
    const int other = entry.has("term")
                          ? -1
                          : find_group(chosen_term(catalog, "observation", entry.given(""), label));
    if (other < 0 || other == index) {
      append_term(catalog, entry, {"observations", "observation", group.name + "/" + label, label},
                  group);
    } else {
      include(other);
      entry.finish();
    }
  }
  list.finish();
  if (group.width == 0 && index == kCriticGroup) include(kActorGroup);
  int variant = 0;
  for (const Section& section : variant_sections(task, variants)) {
    read_list(catalog, section.section("observations").section(group.name),
              {"observations", "observation", group.name, "", variant++}, group);
  }
  if (group.width == 0) list.reject("", "is empty; list at least one observation term");

  for (const Term& term : group.terms) group.layout.push_back({&term, term.column});
  std::stable_sort(group.layout.begin(), group.layout.end(),
                   [](const auto& a, const auto& b) { return a.column < b.column; });
  const bool only_repeats = group.terms.empty() && group.included.size() == 1;
  group.source_group = only_repeats ? groups[group.included[0].group].source_group : index;
  group_order_.push_back(index);
}

void Task::read_list(const Catalog& catalog, const Section& list, const Place& place,
                     TermList& into) {
  const std::string prefix =
      place.variant < 0 ? "" : fmt::format("variants/{}/", variants[place.variant].name);
  for (const std::string& label : list.keys()) {
    for (const Term& other : into.terms) {
      if (other.variant >= 0 || other.label != label) continue;
      list.reject(label.c_str(), fmt::format("the task has {} for all variants; rename one of the "
                                             "two, or list it in each variant alone",
                                             other.id));
    }
    const std::string id = fmt::format("{}{}/{}", prefix, place.id, label);
    append_term(catalog, list.section(label), {place.list, place.kind, id, label, place.variant},
                into);
  }
  list.finish();
}

void Task::read_lists(const Catalog& catalog, const Section& task, const char* key,
                      const char* kind, TermList& into) {
  read_list(catalog, task.section(key), {key, kind, key, ""}, into);
  int variant = 0;
  for (const Section& section : variant_sections(task, variants)) {
    read_list(catalog, section.section(key), {key, kind, key, "", variant++}, into);
  }
}

void Task::append_term(const Catalog& catalog, const Section& entry, const Place& place,
                       TermList& into) {
  Term term{.id = place.id,
            .label = place.label,
            .variant = place.variant,
            .index = term_count_++,
            .column = into.width};
  const std::string fallback = place.id == "action"
                                   ? "joint_position"
                                   : chosen_term(catalog, place.kind, entry.given(""), place.label);
  term.provider = catalog.select(place.kind, entry.text("term", fallback), entry,
                                 entry.has("term") ? "term" : "");
  entry.set_resolved("term", term.provider.offer->name);
  term.api = load_term(term.provider);
  set_up_term(*this, entry, term);
  (term.settings = entry.defaults()).erase("term");
  if (place.kind == "reward" || place.kind == "termination") term.info.width = 1;
  read_term_options(entry, place.list, control_dt, term);
  if (term.delays_in_substeps) use_motors(model, entry, "delay_in_substeps", layout);
  entry.finish();
  widen(entry, into, term.width());
  into.terms.push_back(std::move(term));
}

std::string Task::full_label(const Term& term) const {
  return term.variant < 0 ? term.label : variants[term.variant].name + "/" + term.label;
}

const Term* Task::velocity_command() const {
  for (const Term& term : commands.terms) {
    if (term.provider.offer->name == "velocity" && term.serves(variants.chosen())) return &term;
  }
  return nullptr;
}

std::vector<const Term*> Task::all_terms() const {
  std::vector<const Term*> all(term_count_);
  std::vector lists{&commands, &actions, &events, &terminations, &rewards, &scores, &curricula};
  for (const TermList& group : groups) lists.push_back(&group);
  for (const TermList* list : lists) {
    for (const Term& term : list->terms) all[term.index] = &term;
  }
  return all;
}

int Task::find_group(const std::string& name) const {
  const auto found = std::find_if(groups.begin(), groups.end(),
                                  [&](const auto& group) { return group.name == name; });
  return found == groups.end() ? -1 : static_cast<int>(found - groups.begin());
}

std::vector<int> Task::groups_needed_for(const std::vector<int>& wanted) const {
  std::set<int> needed(wanted.begin(), wanted.end());
  for (auto group = group_order_.rbegin(); group != group_order_.rend(); ++group) {
    if (!needed.contains(*group)) continue;
    for (const auto& inclusion : groups[*group].included) needed.insert(inclusion.group);
  }
  std::vector<int> order = group_order_;
  std::erase_if(order, [&](int group) { return !needed.contains(group); });
  return order;
}

}  // namespace tandem
