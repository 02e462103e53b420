// The draft "walking": a velocity task, scaled to the robot's size and weight.
#include <algorithm>

#include "task_file.hpp"

namespace tandem::modelling {
namespace {

double weight_of(const Draft& draft) { return 9.81 * draft.model->body_subtreemass[draft.base]; }

// PD gains. The default kp is proportional to weight * height / legs, to hold a bent-leg stance.
void add_gains(Draft& draft, Json& robot) {
  const bool is_biped = draft.legs.size() == 2;
  double kp = draft.flags.number("kp", 0, sdk::kNotNegative);
  const double kd = draft.flags.number("kd", 0, sdk::kNotNegative);
  if (kp == 0 && has_servos(draft)) {
    draft.notes.emplace_back("Gains: the model's. Change them with --kp and --kd.");
    if (kd > 0) robot["kd"] = kd;
    return;
  }
  if (kp == 0)
    kp = rounded((is_biped ? 0.8 : 3) * weight_of(draft) * draft.height /
                 static_cast<double>(draft.legs.size()));
  robot["kp"] = kp;
  robot["kd"] = kd > 0 ? kd : rounded(kp * (is_biped ? 0.04 : 0.03));
  draft.notes.push_back(
      "Gains: kp " + robot["kp"].dump() + " and kd " + robot["kd"].dump() +
      "; unless given, from its weight and height. Change them with --kp and --kd.");
}

// Gait phase offsets. Adjacent legs on one side are in antiphase, as are the two sides, which gives
// a walk, a trot or a tripod gait.
sdk::Numbers gait_offsets(const std::vector<Leg>& legs) {
  sdk::Numbers offsets;
  for (const Leg& leg : legs) {
    const bool is_left = leg.sole_in_world[1] > 0;
    const auto ahead = std::count_if(legs.begin(), legs.end(), [&](const Leg& other) {
      return (other.sole_in_world[1] > 0) == is_left &&
             other.sole_in_world[0] > leg.sole_in_world[0];
    });
    offsets.push_back((ahead + (is_left ? 0 : 1)) % 2 == 0 ? 0 : 0.5);
  }
  return offsets;
}

Json make_rewards(const Draft& draft) {
  const double height = draft.height;
  const bool is_biped = draft.legs.size() == 2;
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
      {"track_lin", is_biped ? weighted(4) : weighted(4, {{"acceleration", 2}})},
      {"track_yaw", weighted(is_biped ? 2 : 1)},
      {"failure", weighted(-100)},
      {"stand_still", weighted(-0.05)},
      {"lin_vel_z", weighted(-2)},
      {"ang_vel_xy", weighted(-0.1)},
      {"orientation", weighted(is_biped ? -15 : -25)},
      {"base_height", weighted(rounded(-10 / (height * height)), {{"target", rounded(height)}})},
      {"action_rate", weighted(is_biped ? -0.01 : -0.03)},
      {"pose_squared", weighted(-0.3)},
      {"gait_contact", weighted(1.5, geoms)}};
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

bool has_damped_servos(const Draft& draft, const Json& robot) {
  if (robot.contains("kd")) return robot["kd"] != 0;
  const mjModel& m = *draft.model;
  for (ptrdiff_t i = 0; i < m.nactuator; ++i) {
    if (m.actuator_biasprm[mjNBIAS * i + 2] == 0) return false;
  }
  return true;
}

// After the shipped Go2's and G1's, with more iterations for a robot that nobody has tuned.
Json make_ppo_preset(const Draft& draft) {
  Json algorithm = Json::parse(R"({
    "optimizer": "muon", "learning_rate": 0.006, "final_rate_share": 0.1, "epochs": 2,
    "minibatches": 6, "clip": 0.3, "gamma": 0.97, "lambda": 0.8, "initial_sigma": 1,
    "entropy_weight": 0.01})");
  int iterations = 160;
  if (draft.legs.size() == 2) {
    iterations = 1200;
    algorithm.update(Json::parse(R"({
      "actor_hidden": [128, 128], "critic_hidden": [128, 128], "learning_rate": 0.003,
      "minibatches": 4, "lambda": 0.85, "initial_sigma": 0.5, "entropy_weight": 0.005})"));
  }
  if (!draft.mirror) iterations += iterations / 2;
  algorithm.update({{"decay_iterations", iterations}, {"symmetry", draft.mirror.has_value()}});
  return {{"iterations", iterations}, {"algorithm", algorithm}};
}

Json make_task(Draft& draft, const std::string& scene) {
  const bool is_biped = draft.legs.size() == 2;
  Json robot{{"model", scene}};
  for (const int joint : draft.joints) {
    robot["joints"].push_back(draft.name(mjOBJ_JOINT, joint));
    robot["default_pos"].push_back(draft.data->qpos[draft.model->jnt_qposadr[joint]]);
  }
  add_gains(draft, robot);
  if (const std::optional<Mirror>& mirror = draft.mirror) {
    robot["mirror"] = {
        {"left", mirror->left}, {"right", mirror->right}, {"negate", mirror->negate}};
  }
  // A pendulum's frequency scales as 1 / sqrt(length).
  const double frequency = rounded(std::max(1.5, (is_biped ? 1.3 : 1.1) / std::sqrt(draft.height)));
  draft.notes.push_back("Gait: " + Json(frequency).dump() +
                        " strides a second, from its height of " +
                        Json(rounded(draft.height)).dump() + " m, with the base's x axis forward.");

  Json task = Json::parse(R"({
    "format": 1, "control_dt": 0.02, "robot": {}, "action": {"scale": 0.25},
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
  task["robot"] = robot;
  if (!has_damped_servos(draft, robot)) task["events"]["gains"].erase("kd");
  const double push = rounded((is_biped ? 0.17 : 0.35) * weight_of(draft));
  draft.notes.push_back("Pushes: up to " + Json(push).dump() + " N, from its weight.");
  task["events"]["push"] = {
      {"force", {push, push, 0}}, {"seconds", 0.1}, {"pause_seconds", {1.5, 4}}};
  task["commands"]["gait"]["frequency"] = frequency;
  task["terminations"]["low_base"]["height"] = rounded(draft.height * (is_biped ? 0.7 : 0.5));
  task["rewards"] = make_rewards(draft);
  if (is_biped) task["action"]["scale"] = 0.4;
  task["presets"]["default"]["ppo"] = make_ppo_preset(draft);
  return task;
}

}  // namespace

void write_walking_task(Draft& draft, const std::string& file) {
  complete_scene(draft);
  find_legs(draft);
  find_stance(draft);
  find_mirror(draft);
  finish_scene(draft);
  const Json task = make_task(draft, save_scene(draft, file));
  save_task(draft, task, file);
}

}  // namespace tandem::modelling
