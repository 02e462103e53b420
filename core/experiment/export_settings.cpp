#include "experiment/export_settings.hpp"

#include <fmt/ranges.h>

#include "experiment/export.hpp"
#include "experiment/signature.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

Json by_joint(const Section& fields, const char* key, const sdk::Texts& joints) {
  const sdk::Numbers values = fields.numbers(key, sdk::kRequired, joints.size());
  Json object;
  for (size_t i = 0; i < joints.size(); ++i) object[joints[i]] = values[i];
  return object;
}

const Json& observations_of(const Section& fields) {
  const Json* entries = fields.given("observations");
  const auto names_term = [](const Json& entry) {
    return entry.contains("term") && entry["term"].is_string();
  };
  if (entries == nullptr || !entries->is_array() || entries->empty() ||
      !std::all_of(entries->begin(), entries->end(), names_term)) {
    fields.reject("observations", R"(write a list of objects, each with a "term")");
  }
  return *entries;
}

// The label and settings of the task's first like term that `taken` lacks, or else new ones.
std::pair<std::string, Json> starting_entry(const Json& entry, const Task& task,
                                            const Json& resolved, const Json& taken) {
  for (const auto& [term, column] : task.actor().layout) {
    if (term->variant >= 0) continue;
    Json own =
        resolved.at("observations").at(term->id.substr(0, term->id.find('/'))).at(term->label);
    const auto agrees = [&](const char* key) {
      return own.value(key, Json()) == entry.value(key, Json());
    };
    if (taken.contains(term->label) || !agrees("term") || !agrees("expr")) continue;
    // policy.json would state these, so the export's own values replace them.
    for (const auto& [key, text] : term->published) {
      if (key == "frame" || key == "entity" || key == "joints") own.erase(key);
    }
    if (term->clip) own.erase("clip");
    return {term->label, own};
  }
  std::string label = entry["term"];
  if (taken.contains(label)) label += fmt::format("_{}", taken.size());
  return {label, {{"term", entry["term"]}}};
}

// `order` is the export's joints if the task orders them differently, and else empty.
void add_observation(const Json& entry, const sdk::Texts& order, const Task& task,
                     const Json& resolved, Json& changes) {
  auto [label, settings] = starting_entry(entry, task, resolved, changes["observations"]["actor"]);
  settings.update({{"scale", 1}, {"history", 1}});
  if (entry.contains("clip_range")) settings["clip"] = entry["clip_range"];
  const std::string term = entry["term"];
  if (!order.empty() && term.starts_with("joint_")) settings["joints"] = order;
  for (const char* key : {"scale", "history", "frame", "entity", "joints", "expr", "python",
                          "sensor", "command", "offsets", "points", "spacing", "offset"}) {
    if (entry.contains(key)) settings[key] = entry[key];
  }
  if (term == "gait_phase") {
    settings["rests_with"] = entry.contains("at_zero_command") ? "velocity" : "";
    changes["commands"][settings.value("command", "gait")] = {
        {"term", "gait_clock"}, {"frequency", entry.value("frequency", Json())}};
  }
  changes["observations"]["actor"][label] = settings;
}

void require_same(const Section& fields, const std::string& place, const Json& theirs,
                  const Json& ours, const sdk::Texts& skipped) {
  for (const auto& [key, value] : theirs.items()) {
    if (std::count(skipped.begin(), skipped.end(), key) != 0) continue;
    if (!ours.contains(key)) {
      if (!place.empty())
        fields.warn("observations", fmt::format("{}{} is not known, and is ignored", place, key));
    } else if (!are_close(value, ours[key])) {
      fields.reject(
          "",
          fmt::format(
              "{}{} is {:.600}, and {:.600} in the task; give the export's own task with --task",
              place, key, one_line(value), one_line(ours[key])));
    }
  }
}

// Joint by joint. In a file, a limit of infinity is null.
bool have_same_limits(const Json& theirs, const Json& ours, const std::string& key) {
  const auto by_name = [&](const Json& policy) {
    const Json limits = Json::parse(one_line(policy.value(key, Json())));
    Json object;
    for (size_t i = 0; limits.is_array() && i < std::min(limits.size(), policy["joints"].size());
         ++i) {
      object[policy["joints"][i].get<std::string>()] = limits[i];
    }
    return object;
  };
  return are_close(by_name(theirs), by_name(ours));
}

}  // namespace

std::vector<Layer> export_settings(const Layer& description, const Task& task,
                                   const Json& resolved) {
  Config config(description);
  const Section fields = config.root();
  const sdk::Texts joints = fields.texts("joints", sdk::kRequired);
  const sdk::Texts& driven = task.robot.joint_names;
  if (!std::is_permutation(joints.begin(), joints.end(), driven.begin(), driven.end())) {
    fields.reject("joints",
                  fmt::format("are not those of the task {}: {}; give another with --task",
                              task.name, fmt::join(driven, ", ")));
  }
  const sdk::Texts order = joints == driven ? sdk::Texts{} : joints;

  // What the task has already stays as it is, since a plugin's term may have settings of its own.
  const Json ours = describe_policy(task);
  const auto agrees = [&](const char* key) {
    return are_close(description.values.value(key, Json()), ours.value(key, Json()));
  };
  Json removals = Json::object();
  Json changes{{"control_dt", fields.number("control_dt", sdk::kRequired)}};
  for (const char* key : {"default_pos", "kp", "kd"})
    changes["robot"][key] = by_joint(fields, key, joints);
  const bool has_action =
      order.empty() && agrees("action") && agrees("action_scale") && agrees("clip_range");
  if (const std::string term = fields.text("action", "joint_position");
      term != "several" && !has_action) {
    changes["action"] = {{"term", term},
                         {"joints", order},
                         {"scale", by_joint(fields, "action_scale", joints)},
                         {"clip", fields.numbers("clip_range", sdk::Numbers{})}};
    if (task.actions.terms[0].id != "action") removals["actions"] = nullptr;
  }
  const bool has_observations = order.empty() && agrees("observations");
  if (!has_observations) removals["observations"]["actor"] = nullptr;
  for (const Json& entry : has_observations ? Json::array() : observations_of(fields)) {
    if (!order.empty() && !entry.contains("joints") &&
        (entry.contains("expr") || entry.contains("python") || entry.contains("frames"))) {
      fields.reject("joints",
                    fmt::format("are in another order than the task's, on which the observation {} "
                                "depends; give the export's own task with --task",
                                one_line(entry["term"])));
    }
    add_observation(entry, order, task, resolved, changes);
  }
  return {{description.origin, "", removals, {"task"}},
          {description.origin, "", changes, {"task"}}};
}

void check_export_fits(const Layer& description, const Task& task) {
  Config config(description);
  const Section fields = config.root();
  const Json ours = describe_policy(task);
  const Json& theirs = observations_of(fields);
  if (theirs.size() != ours["observations"].size()) {
    fields.reject("observations",
                  "a flag adds to them or removes from them; leave the actor's as they are");
  }
  for (size_t i = 0; i < theirs.size(); ++i) {
    Json own = ours["observations"][i];
    own.emplace("history", 1);
    own.emplace("history_order", "oldest_first");
    require_same(fields, fmt::format("observations[{}].", i), theirs[i], own, {"low", "high"});
  }
  // A flag may change the servos, and the model has limits of its own.
  sdk::Texts skipped{"format", "task", "observations", "kp", "kd"};
  for (const char* limit : {"joint", "target", "torque"}) {
    for (const char* end : {"_low", "_high"}) {
      const std::string& key = skipped.emplace_back(limit + std::string(end));
      if (!fields.has(key) || have_same_limits(description.values, ours, key)) continue;
      fields.warn(key.c_str(), "has no effect: the task's model has other limits, and those apply");
    }
  }
  if (fields.text("action", "") != "several" && *fields.given("joints") != ours["joints"]) {
    skipped.insert(skipped.end(), {"joints", "default_pos", "action"});
  }
  require_same(fields, "", description.values, ours, skipped);
}

}  // namespace tandem
