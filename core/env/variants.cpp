#include "env/variants.hpp"

#include <algorithm>

#include "host/error.hpp"

namespace tandem {
namespace {

// Terms and arrays address a model's parts by index, so those must agree.
void require_same_structure(const Section& variant, const Model& own, const Model& task) {
  const TandemModelInfo& ours = own.info();
  const TandemModelInfo& theirs = task.info();
  const auto refuse = [&](const std::string& difference) {
    variant.reject(variant.has("model") ? "model" : "scene",
                   fmt::format("its model has {}. Variants may differ in sizes, shapes, masses "
                               "and poses; give them the same parts in the same order",
                               difference));
  };
  for (const auto& [what, member] : {std::pair{"bodies", &TandemModelInfo::bodies},
                                     {"joints", &TandemModelInfo::joints},
                                     {"geoms", &TandemModelInfo::geoms},
                                     {"sites", &TandemModelInfo::sites},
                                     {"actuators", &TandemModelInfo::actuators},
                                     {"sensors", &TandemModelInfo::sensors}}) {
    const TandemNames names = ours.*member;
    const TandemNames expected = theirs.*member;
    if (names.count != expected.count) {
      refuse(fmt::format("{} {}, and the task's has {}", names.count, what, expected.count));
    }
    // A scene may rename a geom, as terrain does the floor.
    for (int i = 0; member != &TandemModelInfo::geoms && i < names.count; ++i) {
      if (std::string_view(names.names[i]) == expected.names[i]) continue;
      refuse(fmt::format(R"("{}" among its {} where the task's has "{}")", names.names[i], what,
                         expected.names[i]));
    }
  }
  const auto agree = [&](const int32_t* TandemModelInfo::*member, int count) {
    return std::equal(ours.*member, ours.*member + count, theirs.*member);
  };
  if (!agree(&TandemModelInfo::joint_type, ours.joints.count) ||
      !agree(&TandemModelInfo::actuator_joint, ours.actuators.count) ||
      ours.pair_count != theirs.pair_count) {
    refuse("other types of joint, actuators on other joints, or another number of pairs");
  }
}

// The task has one timestep and one servo for each joint.
void warn_of_ignored_settings(const Section& variant, const Model& own, const Model& task) {
  bool differs = own.info().timestep != task.info().timestep;
  for (int actuator = 0; actuator < own.info().actuators.count; ++actuator) {
    for (const TandemField field : {TANDEM_FIELD_KP, TANDEM_FIELD_KD}) {
      differs |= own.nominal({field, actuator, 0}) != task.nominal({field, actuator, 0});
    }
  }
  if (differs) variant.warn("model", "has another timestep or other gains; the task's apply");
}

}  // namespace

Variants::Variants(const Catalog& catalog, const Section& task, const Section& physics,
                   const std::string& model_file, const Model& model) {
  if (!task.has("variants") || task.given("variants")->empty()) {
    if (task.has("variant")) task.reject("variant", R"(the task has no "variants"; remove it)");
    if (task.has("variants")) task.section("variants");
    all_.emplace_back().model = &model;
    return;
  }
  const Section listed = task.section("variants");
  if (listed.keys().size() > kMost) {
    listed.reject("", fmt::format("has more than the limit of {} variants", kMost));
  }
  for (const std::string& name : listed.keys()) {
    if (name.find('/') != std::string::npos) listed.reject(name.c_str(), "has a slash; rename it");
    const Section section = listed.section(name);
    Variant& variant = all_.emplace_back();
    variant.name = name;
    variant.model = &model;
    const std::string file = section.path("model", "");
    if (section.section("scene").keys().empty() && file.empty()) continue;
    variant.own_scene.emplace(catalog, section.section("scene"), file.empty() ? model_file : file);
    variant.task_scene.emplace(catalog, task.section("scene"), variant.own_scene->path());
    variant.model =
        &variant.own_model.emplace(model.provider(), physics, variant.task_scene->path());
    require_same_structure(section, *variant.model, model);
    warn_of_ignored_settings(section, *variant.model, model);
  }
  listed.finish();
  if (!task.has("variant")) return;
  const sdk::Texts all = names();
  const std::string name = task.text("variant", sdk::kRequired, all);
  chosen_ = static_cast<int>(std::find(all.begin(), all.end(), name) - all.begin());
}

sdk::Texts Variants::names() const {
  sdk::Texts names;
  for (const Variant& variant : all_) names.push_back(variant.name);
  return names;
}

std::vector<TandemRange> Variants::blocks(int envs) const {
  std::vector<TandemRange> blocks;
  for (int i = 0, first = 0; i < count(); ++i) {
    const int share = envs / count() + (i < envs % count() ? 1 : 0);
    blocks.push_back({first, chosen_ < 0 ? share : i == chosen_ ? envs : 0, 0});
    first += blocks.back().count;
  }
  return blocks;
}

std::vector<ModelBlock> Variants::model_blocks(int envs) const {
  if (std::none_of(all_.begin(), all_.end(), [](auto& one) { return one.own_model.has_value(); }))
    return {{all_.front().model, {0, envs, 0}}};
  std::vector<ModelBlock> found;
  const std::vector<TandemRange> ranges = blocks(envs);
  for (int i = 0; i < count(); ++i) {
    if (ranges[i].count > 0) found.push_back({all_[i].model, ranges[i]});
  }
  return found;
}

}  // namespace tandem
