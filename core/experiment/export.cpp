#include "experiment/export.hpp"

#include "experiment/onnx.hpp"
#include "host/files.hpp"
#include "pipeline/collector.hpp"

namespace tandem {
namespace {

constexpr int kPolicyFormat = 1;

void add_published(const Term& term, Json& entry) {
  for (const auto& [key, text] : term.published) entry[key] = Json::parse(text);
}

// What the policy saw and did at the start of one episode.
Json test_vectors(const Session& session) {
  constexpr int kSteps = 8;
  const StopFlag never = false;
  Collector collector(session.task, session.learner, session.evaluation_options(1));
  collector.env().start(never);
  const auto policy = session.learner.snapshot();
  std::vector<float> observation(session.task.observation_width());
  std::vector<float> action(session.task.action_width());
  Transitions record{};
  record.observation = observation.data();
  record.action = action.data();
  Json vectors{{"format", kPolicyFormat}};
  for (int step = 0; step < kSteps; ++step) {
    collector.exploit(*policy, 1, never, &record);
    vectors["obs"].push_back(observation);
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
              {"kd", task.robot.kd},
              {"action", task.action.provider.offer->name}};
  // JSON has no infinity, so a joint with no limit gets null.
  for (const int joint : std::span(task.robot.view().joints, task.robot.joint_names.size())) {
    policy["joint_low"].push_back(task.model.info().joint_range[ptrdiff_t{2} * joint]);
    policy["joint_high"].push_back(task.model.info().joint_range[ptrdiff_t{2} * joint + 1]);
  }
  add_published(task.action, policy);
  for (const Term& term : task.actor.terms) {
    Json entry{
        {"term", term.provider.offer->name}, {"width", term.info.width}, {"scale", term.scale}};
    if (term.history > 1)
      entry.update({{"history", term.history}, {"history_order", "oldest_first"}});
    add_published(term, entry);
    policy["observations"].push_back(entry);
  }
  return policy;
}

void export_policy(const Session& session, const fs::path& folder) {
  fs::create_directories(folder);
  write_atomically(folder / "policy.onnx", onnx_model(session.learner, session.task));
  write_atomically(folder / "policy.json", pretty(describe_policy(session.task)));
  write_atomically(folder / "test_vectors.json", one_line(test_vectors(session)) + "\n");
}

}  // namespace tandem
