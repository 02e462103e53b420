#include "experiment/robustness.hpp"

#include "experiment/evaluation.hpp"
#include "experiment/motor_loads.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

// A level fails if it keeps less than this share of the nominal survival or success, or has
// twice the nominal error.
constexpr double kPassingShare = 0.9;
constexpr const char* kError = "scores/linear_error";
// A sweep ends below this share.
constexpr double kLastShare = 0.5;

const std::set<std::string> kRandomisingEvents{
    "armature",      "center_of_mass", "encoder_bias", "friction", "gains", "gravity",
    "joint_damping", "joint_friction", "kick",         "mass",     "push",  "strength"};

struct Flaw {
  const char *name, *unit;
  sdk::Numbers levels;
  const char *event, *setting;  // null for the delay
  bool needs_free_base;
};

const std::array<Flaw, 5> kFlaws{{
    {"delay", "s", {0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.12, 0.2}, nullptr, nullptr, false},
    {"payload", "of its mass", {0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5}, "mass", "add_share", true},
    {"friction", "", {0.8, 0.6, 0.4, 0.3, 0.2, 0.1, 0.05}, "friction", "value", false},
    {"strength",
     "of nominal",
     {0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2},
     "strength",
     "scale",
     false},
    {"push", "m/s", {0.25, 0.5, 0.75, 1, 1.5, 2, 3}, "kick", "speed", true},
}};

Layer task_layer(Json changes) { return {"--robustness", "", nest({"task"}, std::move(changes))}; }

Json with_delay(const Task& task, double seconds) {
  Json changes;
  for (const Term& term : task.actions.terms) {
    (term.id == "action" ? changes["action"] : changes["actions"][term.label]) = {
        {"delay_seconds", seconds}, {"delay_in_substeps", true}};
  }
  return changes;
}

// What a flag sets is the user's own condition, and stays.
Json without_randomisation(const Task& task, const std::vector<Layer>& flags) {
  Json given = Json::object();
  for (const Layer& flag : flags) given.merge_patch(flag.values.value("task", Json::object()));
  Json changes = with_delay(task, 0);
  for (const Term& term : task.actions.terms) {
    const auto entry = term.id == "action" ? Json::json_pointer("/action")
                                           : Json::json_pointer("/actions") / term.label;
    if (given.contains(entry / "delay_seconds")) changes[entry] = Json::object();
  }
  for (const Term& term : task.events.terms) {
    Json::json_pointer entry;
    if (term.variant >= 0) entry = entry / "variants" / task.variants[term.variant].name;
    entry = entry / "events";
    if (!kRandomisingEvents.contains(term.provider.offer->name) ||
        given.contains(entry / term.label))
      continue;
    Json removal = nest({"events", term.label}, nullptr);
    if (term.variant >= 0) removal = nest({"variants", task.variants[term.variant].name}, removal);
    changes.update(removal, /*merge_objects=*/true);
  }
  return changes;
}

Json with_flaw(const Task& task, const Flaw& flaw, double level) {
  if (flaw.event == nullptr) return with_delay(task, level);
  Json event{{"term", flaw.event}, {flaw.setting, level}};
  if (event["term"] == "kick") {
    const double longest = std::min(4.0, task.control_dt * std::max(task.episode_steps / 2, 2));
    event["pause_seconds"] = {longest / 2, longest};
  }
  return nest({"events", "robustness"}, event);
}

Json main_scores(const TrainedPolicy& policy, int envs, const StopFlag& stop) {
  const Json all = evaluate(policy, envs, stop);
  Json kept;
  for (const auto& [name, value] : all.items()) {
    if (name == "survived" || name.starts_with("scores/")) kept[name] = value;
  }
  return kept;
}

// The smaller share of the nominal survival and success that is left.
double share_kept(const Json& scores, const Json& nominal) {
  double share = 1;
  for (const char* name : {"survived", "scores/success"}) {
    if (!nominal.contains(name)) continue;
    const double before = nominal[name];
    share = std::min(share, before > 0 ? scores.value(name, 0.0) / before : 0);
  }
  return share;
}

// An engine that cannot take the model gives its reason in place of scores.
Json second_engine(const Task& task, const PolicyOpener& open, int envs, const StopFlag& stop) {
  const std::string name = task.model.provider().offer->name == "mujoco" ? "simd" : "mujoco";
  Json result{{"sim", name}};
  try {
    result.update(
        main_scores(*open({{"--robustness", "", nest({"physics", "plugin"}, name)}}), envs, stop));
  } catch (const Error& error) {
    if (error.status() != TANDEM_UNSUPPORTED) throw;
    result["not_run"] = error.what();
  }
  return result;
}

}  // namespace

Json robustness(const TrainedPolicy& policy, const std::vector<Layer>& flags,
                const PolicyOpener& open, int envs, const StopFlag& stop) {
  const Task& task = policy.task();
  const Layer plain = task_layer(without_randomisation(task, flags));
  const auto unflawed = open({plain});
  const Json nominal = main_scores(*unflawed, envs, stop);
  const bool works = share_kept(nominal, nominal) > 0;
  Json sweeps = Json::object();
  for (const Flaw& flaw : kFlaws) {
    if (!works || (flaw.needs_free_base && task.robot.view().base_body < 0)) continue;
    Json sweep{{"unit", flaw.unit}, {"fails_at", nullptr}};
    for (const double level : flaw.levels) {
      if (flaw.event == nullptr && level > kMaxDelaySteps * task.control_dt) break;
      Json scores{{"level", level}};
      scores.update(
          main_scores(*open({plain, task_layer(with_flaw(task, flaw, level))}), envs, stop));
      sweep["levels"].push_back(scores);
      const double share = share_kept(scores, nominal);
      const bool fails =
          share < kPassingShare || scores.value(kError, 0.0) > 2 * nominal.value(kError, HUGE_VAL);
      if (fails && sweep["fails_at"].is_null()) sweep["fails_at"] = level;
      if (share < kLastShare) break;
    }
    sweeps[flaw.name] = sweep;
  }
  return {{"nominal", nominal},
          {"sweeps", sweeps},
          {"motors", motor_loads(*unflawed, envs, stop)},
          {"second_engine", second_engine(task, open, envs, stop)}};
}

}  // namespace tandem
