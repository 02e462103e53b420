#include "experiment/export.hpp"

#include "experiment/onnx.hpp"
#include "host/files.hpp"
#include "pipeline/collector.hpp"

namespace tandem {
namespace {

constexpr int kPolicyFormat = 1;
// The format of a recurrent policy, whose hidden-state inputs a format 1 controller would not feed.
constexpr int kPolicyFormatWithMemory = 2;

// Whether a controller of format 2 would ignore a part of the observation's meaning.
bool needs_newest_format(const Term& term) {
  return term.clip || term.variant >= 0 || term.scale_as_json().is_array() ||
         term.published.contains("entity") ||
         (term.joints != nullptr && term.published.contains("joints"));
}

void add_published(const Term& term, Json& entry) {
  for (const auto& [key, text] : term.published) entry[key] = Json::parse(text);
}

// One term that drives all the joints stands at the top level.
void describe_actions(const Task& task, Json& policy) {
  const std::vector<Term>& terms = task.actions.terms;
  const bool drives_all =
      terms.size() == 1 &&
      (terms[0].joints == nullptr || terms[0].joints->joint_names == task.robot.joint_names);
  policy["action"] = drives_all ? terms[0].provider.offer->name : "several";
  if (drives_all) return add_published(terms[0], policy);
  policy["format"] = kNewestPolicyFormat;
  for (const Term& term : terms) {
    Json entry{{"term", term.provider.offer->name}, {"width", term.info.width}};
    add_published(term, entry);
    policy["actions"].push_back(entry);
  }
}

// JSON has no infinity, so an end with no limit becomes null. An engine may not state the ranges.
void add_limits(const std::string& name, const double* ranges, std::span<const int32_t> objects,
                Json& policy) {
  if (ranges == nullptr) return;
  for (const ptrdiff_t object : objects) {
    policy[name + "_low"].push_back(ranges[2 * object]);
    policy[name + "_high"].push_back(ranges[2 * object + 1]);
  }
}

// The policy's inputs and outputs over the first steps of one episode.
Json test_vectors(const Session& session, const OnnxModel& model) {
  constexpr int kSteps = 8;
  const StopFlag never = false;
  Collector collector(session.task, session.learner, session.settings.evaluation_options(1));
  collector.env().start(never);
  const auto policy = session.learner.snapshot();
  std::vector<float> observation(session.task.actor().width);
  std::vector<float> action(session.task.action_width());
  const Transitions record{{{kActorGroup, observation.data()}}, action.data()};
  Json vectors{{"obs", Json::array()}, {"action", Json::array()}};
  const auto record_hidden = [&](const char* suffix) {
    const float* hidden = collector.runner().state()[0];
    for (const auto& [name, width] : model.states) {
      vectors[name + suffix].push_back(std::vector(hidden, hidden + width));
      hidden += width;
    }
  };
  for (int step = 0; step < kSteps; ++step) {
    collector.runner().reset_hidden({0, 1, 0});
    record_hidden("_in");
    collector.run_deterministic(*policy, 1, never, record);
    record_hidden("_out");
    vectors["obs"].push_back(observation);
    for (const Term& term : session.task.actions.terms) term.clip_values(&action[term.column]);
    vectors["action"].push_back(action);
  }
  return vectors;
}

}  // namespace

Json describe_policy(const Task& task) {
  Json policy{{"format", kPolicyFormat},
              {"task", task.name},
              {"control_dt", task.control_dt},
              {"joints", task.robot.joint_names},
              {"default_pos", task.robot.default_pos},
              {"kp", task.robot.kp},
              {"kd", task.robot.kd}};
  const TandemModelInfo& model = task.model.info();
  const TandemRobot& robot = task.robot.view();
  add_limits("joint", model.joint_range, {robot.joints, robot.joints + robot.joint_count}, policy);
  const std::span actuators(robot.actuators, robot.joint_count);
  add_limits("target", model.servo_target_range, actuators, policy);
  add_limits("torque", model.servo_torque_range, actuators, policy);
  describe_actions(task, policy);
  for (const auto& placed : task.actor().layout) {
    const Term& term = *placed.term;
    Json entry{{"term", term.provider.offer->name},
               {"width", term.info.width},
               {"scale", term.scale_as_json()}};
    if (term.history > 1)
      entry.update({{"history", term.history}, {"history_order", "oldest_first"}});
    if (entry["term"] == "command" && term.commands.size() == 1)
      entry["command"] = term.commands[0];
    if (term.variant >= 0) entry["only_in"] = task.variants[term.variant].name;
    if (needs_newest_format(term)) policy["format"] = kNewestPolicyFormat;
    add_published(term, entry);
    policy["observations"].push_back(entry);
  }
  return policy;
}

void export_policy(const Session& session, const RunFolder& run, int64_t iteration,
                   const fs::path& folder) {
  Json policy = describe_policy(session.task);
  policy.update({{"run", fs::canonical(run.path()).filename().string()}, {"iteration", iteration}});
  const OnnxModel model = onnx_model(session.learner, session.task);
  for (const auto& [name, width] : model.states) {
    policy["format"] = std::max(policy["format"].get<int>(), kPolicyFormatWithMemory);
    policy["memory"].push_back(
        {{"input", name + "_in"}, {"output", name + "_out"}, {"width", width}});
  }
  Json vectors{{"format", policy["format"]}};
  vectors.update(test_vectors(session, model));
  fs::create_directories(folder);
  write_atomically(folder / "policy.onnx", model.bytes);
  write_atomically(folder / "policy.json", pretty(policy));
  write_atomically(folder / "test_vectors.json", one_line(vectors) + "\n");
}

}  // namespace tandem
