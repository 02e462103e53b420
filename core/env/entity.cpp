#include "env/entity.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "host/error.hpp"
#include "host/names.hpp"

namespace tandem {

Entity::Entity(const Model& model, const Section& section, double control_dt, Kind kind) {
  if (kind == Kind::kDriven) {
    read_driven(model, section);
  } else {
    read_passive(model, section);
  }
  view_.control_dt = control_dt;
  view_.joint_count = static_cast<int32_t>(joints_.size());
  view_.joints = joints_.data();
  view_.qpos = qpos_.data();
  view_.qvel = qvel_.data();
  view_.actuators = actuators_.data();
  view_.default_pos = default_pos.data();
  view_.mirror = mirror_.view();
}

void Entity::read_driven(const Model& model, const Section& section) {
  const TandemModelInfo& info = model.info();
  joint_names = section.texts("joints", sdk::kRequired);
  if (joint_names.empty()) section.reject("joints", "is empty; list the joints to drive");
  bind_joints(model, section);
  for (size_t i = 0; i < joints_.size(); ++i) {
    const int32_t* end = info.actuator_joint + info.actuators.count;
    const int32_t* actuator = std::find(info.actuator_joint, end, joints_[i]);
    if (actuator == end) {
      section.reject("joints", fmt::format("no motor or position actuator drives \"{}\" in {}; add "
                                           "one, or remove the joint from this list",
                                           joint_names[i], model.path()));
    }
    actuators_[i] = static_cast<int32_t>(actuator - info.actuator_joint);
    kp.push_back(model.nominal({TANDEM_FIELD_KP, actuators_[i], 0}));
    kd.push_back(model.nominal({TANDEM_FIELD_KD, actuators_[i], 0}));
  }
  // The root of the first joint's kinematic tree, so a free object is never taken for the base.
  int root = info.joint_body[joints_.front()];
  while (info.body_parent[root] != 0) root = info.body_parent[root];
  bind_root(info, root);

  if (!section.has("kp") && std::count(kp.begin(), kp.end(), 0.0) != 0) {
    section.reject("kp", "missing, and the model's actuators are not position servos; give a gain");
  }
  default_pos = section.numbers("default_pos", default_pos, joints_.size());
  kp = section.numbers("kp", kp, joints_.size(), sdk::kNotNegative);
  kd = section.numbers("kd", kd, joints_.size(), sdk::kNotNegative);
  if (section.has("mirror")) read_mirror(section.section("mirror"));
  section.finish();
  warn_of_ineffective_settings(model, section);
}

void Entity::read_passive(const Model& model, const Section& section) {
  bind_root(model.info(),
            model.find(TANDEM_OBJECT_BODY, section.text("body", sdk::kRequired), section, "body"));
  joint_names = section.texts("joints", sdk::Texts{});
  bind_joints(model, section);
  for (size_t i = 0; i < joints_.size(); ++i) {
    const int32_t type = model.info().joint_type[joints_[i]];
    if (type == TANDEM_JOINT_HINGE || type == TANDEM_JOINT_SLIDE) continue;
    section.reject("joints", fmt::format("\"{}\" is no hinge or slide; remove it from this list",
                                         joint_names[i]));
  }
  section.finish();
}

void Entity::bind_joints(const Model& model, const Section& section) {
  const TandemModelInfo& info = model.info();
  for (const std::string& name : joint_names) {
    const int joint = model.find(TANDEM_OBJECT_JOINT, name, section, "joints");
    if (std::count(joints_.begin(), joints_.end(), joint) != 0) {
      section.reject("joints", fmt::format("\"{}\" is listed twice; keep one", name));
    }
    joints_.push_back(joint);
    qpos_.push_back(info.joint_qpos[joint]);
    qvel_.push_back(info.joint_qvel[joint]);
    actuators_.push_back(-1);
    default_pos.push_back(info.home_qpos[qpos_.back()]);
  }
}

void Entity::bind_root(const TandemModelInfo& model, int root) {
  view_.root_body = root;
  view_.base_body = view_.base_qpos = view_.base_qvel = -1;
  for (int joint = 0; joint < model.joints.count; ++joint) {
    if (model.joint_body[joint] == root && model.joint_type[joint] == TANDEM_JOINT_FREE) {
      view_.base_body = root;
      view_.base_qpos = model.joint_qpos[joint];
      view_.base_qvel = model.joint_qvel[joint];
    }
  }
}

void Entity::warn_of_ineffective_settings(const Model& model, const Section& section) const {
  constexpr double kTolerance = 0.01;
  sdk::Texts zero_gain_joints;
  for (size_t i = 0; i < joints_.size(); ++i) {
    if (kp[i] == 0) zero_gain_joints.push_back(joint_names[i]);
    const double* range = model.info().joint_range + ptrdiff_t{2} * joints_[i];
    if (default_pos[i] < range[0] - kTolerance || default_pos[i] > range[1] + kTolerance) {
      section.warn("default_pos",
                   fmt::format("{} for \"{}\" is outside its limits, {:.4g} to {:.4g}; give a "
                               "position within them",
                               default_pos[i], joint_names[i], range[0], range[1]));
    }
  }
  if (zero_gain_joints.empty()) return;
  section.warn("kp", fmt::format("is 0 for {}, so actions have no effect there; give a gain",
                                 fmt::join(zero_gain_joints, ", ")));
}

void Entity::read_mirror(const Section& section) {
  const auto listed = [&](const char* key) {
    std::vector<int32_t> joints;
    for (const std::string& name : section.texts(key, sdk::Texts{})) {
      const auto found = std::find(joint_names.begin(), joint_names.end(), name);
      if (found == joint_names.end()) {
        section.reject(key, unknown_name("driven joint", name, joint_names));
      }
      joints.push_back(static_cast<int32_t>(found - joint_names.begin()));
    }
    return joints;
  };
  const std::vector<int32_t> left = listed("left");
  const std::vector<int32_t> right = listed("right");
  const std::vector<int32_t> negated = listed("negate");
  section.finish();
  if (left.size() != right.size()) {
    section.reject("right", "list one joint for each in \"left\", in the same order");
  }

  mirror_ = sdk::Mirror::in_place(std::vector<float>(joints_.size(), 1));
  std::vector<int32_t>& source = mirror_.source;
  for (size_t i = 0; i < left.size(); ++i) {
    if (left[i] == right[i] || source[left[i]] != left[i] || source[right[i]] != right[i]) {
      section.reject("", fmt::format("\"{}\" or \"{}\" is listed twice; pair each joint once",
                                     joint_names[left[i]], joint_names[right[i]]));
    }
    std::swap(source[left[i]], source[right[i]]);
  }
  for (const int32_t joint : negated) mirror_.sign[joint] = mirror_.sign[source[joint]] = -1;
}

std::vector<TandemServo> Entity::servos() const {
  std::vector<TandemServo> servos;
  for (size_t i = 0; i < joints_.size(); ++i) servos.push_back({actuators_[i], kp[i], kd[i]});
  return servos;
}

}  // namespace tandem
