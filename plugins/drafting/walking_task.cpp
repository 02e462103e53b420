// The draft "walking": a velocity task, scaled to the robot's size and weight.
#include <algorithm>

#include "task_file.hpp"

namespace tandem::drafting {
namespace {

// One number if all are the same.
Json shortened(const Json& list) {
  return std::all_of(list.begin(), list.end(), [&](const Json& one) { return one == list[0]; })
             ? list[0]
             : list;
}

// Whether the joint swings a leg forward and back.
bool is_stride_joint(const Draft& draft, int joint) {
  return place_in_leg(draft, joint) && std::abs(draft.data->xaxis[3 * joint + 1]) > 0.7;
}

Json make_robot(const Draft& draft, const std::string& scene) {
  Json robot{{"model", scene}};
  Json kp, kd;
  for (size_t i = 0; i < draft.joints.size(); ++i) {
    robot["joints"].push_back(draft.name(mjOBJ_JOINT, draft.joints[i]));
    robot["default_pos"].push_back(draft.position(draft.joints[i]));
    kp.push_back(draft.servos[i].kp);
    kd.push_back(draft.servos[i].kd);
  }
  if (!draft.keeps_gains) robot["kp"] = shortened(kp);
  if (!draft.keeps_gains || draft.has_flag("kd")) robot["kd"] = shortened(kd);
  if (const std::optional<Mirror>& mirror = draft.mirror) {
    robot["mirror"] = {
        {"left", mirror->left}, {"right", mirror->right}, {"negate", mirror->negate}};
  }
  return robot;
}

// Wheels take speeds, and their angles are neither observed nor held.
void add_actions(const Draft& draft, Json& task) {
  Json limbs = Json::object(), wheels{{"term", "joint_velocity"}}, weights;
  for (const int joint : draft.joints) {
    const auto leg = std::find_if(draft.legs.begin(), draft.legs.end(),
                                  [&](const Leg& one) { return one.wheel == joint; });
    Json& action = leg != draft.legs.end() ? wheels : limbs;
    action["joints"].push_back(draft.name(mjOBJ_JOINT, joint));
    if (leg != draft.legs.end()) {
      action["scale"].push_back(rounded(0.5 / (draft.anchor(joint)[2] - leg->sole_in_world[2])));
      continue;
    }
    const bool is_in_leg = place_in_leg(draft, joint).has_value();
    const bool is_free = is_stride_joint(draft, joint);
    action["scale"].push_back(!is_in_leg ? 0.05 : !draft.is_biped() ? 0.25 : is_free ? 0.4 : 0.2);
    weights.push_back(!is_in_leg ? 4 : !draft.is_biped() ? 1 : is_free ? 0.1 : 2);
  }
  for (Json* action : {&limbs, &wheels}) {
    if (!action->contains("scale")) continue;
    (*action)["scale"] = shortened((*action)["scale"]);
    add_delay(draft, *action);
  }
  if (!weights.empty() && shortened(weights) != 1)
    task["rewards"]["pose_squared"]["joint_weights"] = weights;
  if (!wheels.contains("joints")) {
    limbs.erase("joints");
    task["action"] = limbs;
    return;
  }
  task.erase("action");
  task["actions"]["wheels"] = wheels;
  if (!limbs.contains("joints")) {
    task["rewards"].erase("pose_squared");
    task["observations"]["actor"].erase("joint_pos");
    task["events"]["gains"].erase("kp");
    return;
  }
  limbs["term"] = "joint_position";
  task["actions"]["limbs"] = limbs;
  task["rewards"]["pose_squared"]["joints"] = task["observations"]["actor"]["joint_pos"]["joints"] =
      limbs["joints"];
}

// Gait phase offsets. Adjacent legs on one side are in antiphase, as are the two sides, which gives
// a walk, a trot or a tripod gait.
sdk::Numbers gait_offsets(const std::vector<Leg>& legs) {
  double middle = 0;
  for (const Leg& leg : legs) middle += leg.sole_in_world[1] / static_cast<double>(legs.size());
  sdk::Numbers offsets;
  for (const Leg& leg : legs) {
    const bool is_left = leg.sole_in_world[1] > middle;
    const auto ahead = std::count_if(legs.begin(), legs.end(), [&](const Leg& other) {
      return (other.sole_in_world[1] > middle) == is_left &&
             other.sole_in_world[0] > leg.sole_in_world[0];
    });
    offsets.push_back((ahead + (is_left ? 0 : 1)) % 2 == 0 ? 0 : 0.5);
  }
  return offsets;
}

Json make_rewards(const Draft& draft) {
  const double height = draft.height;
  const bool is_biped = draft.is_biped();
  Json geoms{
      {"feet", Json::array()}, {"offsets", gait_offsets(draft.legs)}, {"rests_with", "velocity"}};
  Json soles = geoms;
  for (const Leg& leg : draft.legs) {
    geoms["feet"].push_back("body:" + draft.name(mjOBJ_BODY, leg.foot));
    soles["feet"].push_back("site:" + draft.name(mjOBJ_BODY, leg.foot) + "_sole");
  }
  const auto weighted = [](double weight, const Json& settings = Json::object()) {
    Json entry{{"weight", weight}};
    entry.update(settings);
    return entry;
  };
  Json rewards{
      {"track_lin", weighted(4, {{"acceleration", is_biped ? 1.5 : 2}})},
      {"track_yaw", is_biped ? weighted(3, {{"sigma", 0.4}}) : weighted(draft.rolls() ? 3 : 1)},
      {"failure", weighted(is_biped ? -200 : -100)},
      {"stand_still", weighted(-0.05)},
      {"lin_vel_z", weighted(is_biped ? -1 : -2)},
      {"ang_vel_xy", weighted(-0.1)},
      {"orientation", weighted(is_biped ? -15 : -25)},
      {"base_height", weighted(rounded(-10 / (height * height)), {{"target", rounded(height)}})},
      {"action_rate", weighted(is_biped ? -0.01 : -0.03)},
      {"pose_squared", weighted(draft.rolls() ? -3 : -0.3)}};
  if (draft.rolls()) {
    rewards.erase("stand_still");
    return rewards;
  }
  rewards["gait_contact"] = weighted(1.5, geoms);
  if (is_biped) {
    rewards["capture_point"] = weighted(3, {{"feet", soles["feet"]},
                                            {"height", rounded(0.9 * height)},
                                            {"sigma", rounded(0.05 * height * height)}});
    soles.update({{"height", rounded(height / 10)}, {"sigma", rounded(0.0035 * height * height)}});
    rewards.update({{"swing_load", weighted(-8, geoms)}, {"gait_arc", weighted(6, soles)}});
    rewards["gait_arc"]["braking_speed"] = 0.15;
  } else {
    soles.update({{"height", rounded(height / 4)}, {"sigma", rounded(0.1 * height * height)}});
    rewards["gait_swing"] = weighted(4, soles);
  }
  for (const char* term : {"gait_contact", "stand_still"}) rewards[term]["braking_speed"] = 0.15;
  return rewards;
}

// After the shipped Go2's and G1's, with more iterations for a robot that nobody has tuned.
Json make_ppo_preset(const Draft& draft) {
  Json algorithm = Json::parse(R"({
    "optimizer": "muon", "learning_rate": 0.006, "final_rate_share": 0.1, "epochs": 2,
    "minibatches": 6, "clip": 0.3, "gamma": 0.97, "lambda": 0.8, "initial_sigma": 1,
    "entropy_weight": 0.01})");
  int iterations = 240;
  if (draft.is_biped()) {
    iterations = 1200;
    algorithm.update(Json::parse(R"({
      "actor_hidden": [128, 128], "critic_hidden": [128, 128], "learning_rate": 0.003,
      "minibatches": 4, "lambda": 0.85, "initial_sigma": 0.5, "entropy_weight": 0.005})"));
  }
  // To slow down, a robot that balances on wheels must first speed up, so it looks further ahead.
  if (draft.rolls() && !draft.is_standing) algorithm.update({{"gamma", 0.99}, {"lambda", 0.9}});
  if (!draft.mirror) iterations += iterations / 2;
  algorithm.update({{"decay_iterations", iterations}, {"symmetry", draft.mirror.has_value()}});
  return {{"iterations", iterations}, {"algorithm", algorithm}};
}

// The shared recipe, less what a wheel has no use for.
Json make_hardware_preset(const Draft& draft, const Json& task) {
  const bool is_biped = draft.is_biped();
  Json changes{{"events", {{"push", nullptr}}}};
  if (!is_biped && !draft.rolls()) changes["rewards"]["track_yaw"]["weight"] = 2;
  const int iterations = (is_biped ? 1200 : 500) * (draft.mirror ? 2 : 3) / 2;
  const std::string recipe = is_biped ? "hardware_biped.json" : "hardware.json";
  const Json delay{{"delay_seconds", {0, rounded(0.03 + draft.lag_seconds)}},
                   {"delay_in_substeps", true}};
  if (draft.lag_seconds > 0) changes["action"] = delay;
  if (task.contains("actions")) {
    changes["action"] = changes["robot"]["motor"] = nullptr;
    for (const auto& [label, action] : task["actions"].items()) {
      changes["actions"][label] = delay;
    }
    if (!task["actions"].contains("limbs")) {
      changes["observations"]["actor"]["joint_pos"] = changes["events"]["gains"]["kp"] = nullptr;
      changes["events"]["encoder_bias"] = nullptr;
    }
  }
  return {{"from", {"default", "plugin://tasks/presets/" + recipe}},
          {"*", {{"task", changes}}},
          {"ppo", {{"iterations", iterations}, {"algorithm", {{"decay_iterations", iterations}}}}}};
}

// A pendulum's frequency scales as 1 / sqrt(length).
void add_gait(Draft& draft, Json& task) {
  if (draft.rolls()) {
    task["commands"].erase("gait");
    task["commands"]["velocity"]["y"] = 0;
    task["observations"]["actor"].erase("gait_phase");
    draft.notes.emplace_back(
        "Wheels: it drives and turns on them, with the base's x axis forward, and takes no steps.");
    return;
  }
  const double frequency =
      rounded(std::max(1.5, (draft.is_biped() ? 1.3 : 1.1) / std::sqrt(draft.height)));
  task["commands"]["gait"]["frequency"] = frequency;
  draft.notes.push_back("Gait: " + Json(frequency).dump() +
                        " strides a second, from its height of " +
                        Json(rounded(draft.height)).dump() + " m, with the base's x axis forward.");
}

Json make_task(Draft& draft, const std::string& scene) {
  const bool is_biped = draft.is_biped();
  Json task = Json::parse(R"({
    "format": 1, "control_dt": 0.02, "robot": {}, "action": {},
    "commands": {"velocity": {"x": [-0.7, 1.15], "y": [-0.4, 0.4], "yaw": [-0.8, 0.8],
                              "resample_seconds": 2.5, "standing_fraction": 0.2},
                 "gait": {"term": "gait_clock"}},
    "events": {"reset_base": {"yaw": [-3.14, 3.14], "linear_velocity": [-0.3, 0.3]},
               "gains": {"kp": [0.9, 1.1], "kd": [0.9, 1.1]}},
    "terminations": {"tilt": {"degrees": 45}, "low_base": {}},
    "rewards": {},
    "scores": {"linear_error": {}, "yaw_error": {}},
    "observations": {
      "actor": {"base_ang_vel": {}, "projected_gravity": {}, "joint_pos": {}, "joint_vel": {},
                "last_action": {}, "command": {}, "gait_phase": {"rests_with": "velocity"}},
      "critic": {"actor": {}, "base_lin_vel": {}}}})");
  task["robot"] = make_robot(draft, scene);
  if (std::all_of(draft.servos.begin(), draft.servos.end(),
                  [](const Servo& servo) { return servo.kd == 0; })) {
    task["events"]["gains"].erase("kd");
  }
  add_gait(draft, task);
  const double push = rounded((is_biped ? 0.17 : 0.35) * draft.weight());
  draft.notes.push_back("Pushes: up to " + Json(push).dump() + " N, from its weight.");
  task["events"]["push"] = {
      {"force", {push, push, 0}}, {"seconds", 0.1}, {"pause_seconds", {1.5, 4}}};
  task["terminations"]["low_base"]["height"] = rounded(draft.height * (is_biped ? 0.7 : 0.5));
  task["rewards"] = make_rewards(draft);
  add_actions(draft, task);
  if (is_biped) task["curricula"]["penalty_by_survival"]["rate"] = 0.004;
  task["presets"]["default"]["ppo"] = make_ppo_preset(draft);
  task["presets"]["hardware"] = make_hardware_preset(draft, task);
  return task;
}

}  // namespace

void write_walking_task(Draft& draft) {
  complete_scene(draft);
  stand_upright(draft);
  find_legs(draft);
  if (reframe_base(draft)) find_legs(draft);
  find_stance(draft);
  finish_scene(draft);
  check_draft(draft);
  const Json task = make_task(draft, save_scene(draft));
  save_task(draft, task);
}

}  // namespace tandem::drafting
