#include "experiment/export.hpp"

#include "experiment/onnx.hpp"
#include "host/files.hpp"

namespace tandem {
namespace {

constexpr int kPolicyFormat = 1;

void add_published(const Term& term, Json& entry) {
  for (const auto& [key, text] : term.published) entry[key] = Json::parse(text);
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
  add_published(task.action, policy);
  for (const Term& term : task.actor.terms) {
    Json entry{
        {"term", term.provider.offer->name}, {"width", term.info.width}, {"scale", term.scale}};
    add_published(term, entry);
    policy["observations"].push_back(entry);
  }
  return policy;
}

void export_policy(const Session& session, const fs::path& folder) {
  fs::create_directories(folder);
  write_atomically(folder / "policy.onnx", onnx_model(session.learner, session.task));
  write_atomically(folder / "policy.json", pretty(describe_policy(session.task)));
}

}  // namespace tandem
