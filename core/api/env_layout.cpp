#include "api/env_layout.hpp"

namespace tandem::api {

Json watch_and_describe(Task& task, const Section& watch) {
  Json layout;
  for (const char* key : {"joints", "commands", "frames", "contacts"}) layout[key] = Json::object();
  const TandemModelInfo& model = task.model.info();
  for (int joint = 0; joint < model.joints.count; ++joint) {
    if (*model.joints.names[joint] == 0) continue;
    layout["joints"][model.joints.names[joint]] = {model.joint_qpos[joint],
                                                   model.joint_qvel[joint]};
  }
  for (const Term& term : task.commands.terms)
    layout["commands"][task.full_label(term)] = {term.column, term.info.width};
  layout["rewards"] = layout["scores"] = Json::array();
  for (const Term& term : task.rewards.terms) layout["rewards"].push_back(task.full_label(term));
  for (const Term& term : task.scores.terms) layout["scores"].push_back(task.full_label(term));

  for (const std::string& pattern : watch.texts("frames", sdk::Texts{})) {
    const sdk::ModelNames names = task.model.names(watch, "frames");
    for (const TandemFrame frame : names.frames(pattern)) {
      const std::string name = sdk::is_pattern(pattern) ? names.name(frame) : pattern;
      layout["frames"][name] = task.layout.frames.size() * TANDEM_FRAME_WIDTH;
      task.layout.frames.push_back(frame);
    }
  }
  for (const std::string& pattern : watch.texts("contacts", sdk::Texts{})) {
    if (!task.model.can(TANDEM_PHYSICS_CONTACTS))
      watch.reject("contacts", "the engine reports none; choose another");
    const sdk::ModelNames names = task.model.names(watch, "contacts");
    for (const auto& [owner, geoms] : names.geoms(pattern)) {
      Json& columns =
          layout["contacts"]
                [owner.type == TANDEM_OBJECT_BODY ? names.prefixed_name(owner) : names.name(owner)];
      columns = Json::array();
      for (const int geom : geoms) {
        columns.push_back(task.layout.contacts.size() * TANDEM_CONTACT_WIDTH);
        task.layout.contacts.push_back({geom, -1});
      }
    }
  }
  watch.finish();
  return layout;
}

}  // namespace tandem::api
