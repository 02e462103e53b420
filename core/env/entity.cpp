#include "env/entity.hpp"

#include <algorithm>
#include <span>

#include "host/error.hpp"
#include "host/names.hpp"

namespace tandem {
namespace {

// The first actuator that can be a servo of the joint, or -1.
int actuator_of(const TandemModelInfo& model, int joint) {
  const std::span driven(model.actuator_joint, model.actuators.count);
  const auto found = std::find(driven.begin(), driven.end(), joint);
  return found == driven.end() ? -1 : static_cast<int>(found - driven.begin());
}

bool is_within(const TandemModelInfo& model, int body, int root) {
  while (body != root && body != 0) body = model.body_parent[body];
  return body == root;
}

}  // namespace

Entity::Entity(const Model& model, const Section& section, double control_dt, Kind kind) {
  if (kind == Kind::kDriven) {
    read_driven(model, section);
  } else {
    read_passive(model, section);
  }
  view_.control_dt = control_dt;
  fill_view();
}

Entity::Entity(const Model& model, const Section& section, const Entity& whole, const Entity& robot)
    : view_(whole.view_) {
  bind_joints(model, section, section.texts("joints", sdk::kRequired),
              [&](int joint) { return whole.find(joint) >= 0; });
  for (size_t i = 0; i < joints_.size(); ++i) {
    const int place = robot.find(joints_[i]);
    if (place < 0) continue;
    actuators_[i] = robot.actuators_[place];
    default_pos[i] = robot.default_pos[place];
    drives[i] = robot.drives[place];
    std::copy_n(&robot.velocity_range_[size_t{2} * place], 2, &velocity_range_[2 * i]);
  }
  take_mirror_of(robot);
  fill_view();
}

int Entity::find(int joint) const {
  const auto found = std::find(joints_.begin(), joints_.end(), joint);
  return found == joints_.end() ? -1 : static_cast<int>(found - joints_.begin());
}

void Entity::fill_view() {
  view_.joint_count = static_cast<int32_t>(joints_.size());
  view_.joints = joints_.data();
  view_.qpos = qpos_.data();
  view_.qvel = qvel_.data();
  view_.actuators = actuators_.data();
  view_.default_pos = default_pos.data();
  view_.mirror = mirror_.view();
  view_.drives = drives.data();
  view_.velocity_range = velocity_range_.data();
}

void Entity::read_driven(const Model& model, const Section& section) {
  const TandemModelInfo& info = model.info();
  const sdk::Texts patterns = section.texts("joints", sdk::kRequired);
  if (patterns.empty()) section.reject("joints", "is empty; list the joints to drive");
  bind_joints(model, section, patterns, [&](int joint) { return actuator_of(info, joint) >= 0; });
  section.set_resolved("joints", joint_names);
  for (size_t i = 0; i < joints_.size(); ++i) {
    const int actuator = actuators_[i] = actuator_of(info, joints_[i]);
    if (actuator < 0) {
      section.reject("joints", fmt::format("no motor or position actuator drives \"{}\" in {}; add "
                                           "one, or remove the joint from this list",
                                           joint_names[i], model.path()));
    }
    if (info.servo_target_range != nullptr && model.nominal({TANDEM_FIELD_KP, actuator, 0}) == 0) {
      std::copy_n(info.servo_target_range + ptrdiff_t{2} * actuator, 2, &velocity_range_[2 * i]);
    }
  }
  // The root of the first joint's kinematic tree, so a free object is never taken for the base.
  int root = info.joint_body[joints_.front()];
  while (info.body_parent[root] != 0) root = info.body_parent[root];
  bind_root(info, root);

  default_pos = section.numbers_for("default_pos", joint_names, default_pos);
  for (const char* key : {"kp", "kd"}) section.set_resolved(key, 0);  // read by make_servos
  if (section.has("motor")) section.section("motor");                 // and by read_motors
  if (section.has("mirror")) read_mirror(section.section("mirror"));
  section.finish();
  warn_of_pose_beyond_limits(model, section);
}

void Entity::read_passive(const Model& model, const Section& section) {
  const TandemModelInfo& info = model.info();
  const int root =
      model.names(section, "body").object(TANDEM_OBJECT_BODY, section.text("body", sdk::kRequired));
  bind_root(info, root);
  bind_joints(model, section, section.texts("joints", sdk::Texts{}),
              [&](int joint) { return is_within(info, info.joint_body[joint], root); });
  section.finish();
}

// A pattern matches the hinges and slides that are candidates. A name is that of any joint.
template <class Predicate>
void Entity::bind_joints(const Model& model, const Section& section, const sdk::Texts& patterns,
                         Predicate is_candidate) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const TandemModelInfo& info = model.info();
  for (const std::string& pattern : patterns) {
    std::vector<int> found = model.names(section, "joints").objects(TANDEM_OBJECT_JOINT, pattern);
    if (sdk::is_pattern(pattern)) {
      std::erase_if(found, [&](int joint) {
        return !sdk::is_hinge_or_slide(info, joint) || !is_candidate(joint) || find(joint) >= 0;
      });
    }
    if (found.empty()) {
      section.reject("joints",
                     fmt::format("\"{}\" matches no further joint that is driven, or that "
                                 "is the entity's; remove it, or write whole names",
                                 pattern));
    }
    for (const int joint : found) {
      const std::string& name = joint_names.emplace_back(info.joints.names[joint]);
      if (find(joint) >= 0) {
        section.reject("joints", fmt::format("\"{}\" is listed twice; keep one", name));
      }
      if (!sdk::is_hinge_or_slide(info, joint)) {
        section.reject("joints",
                       fmt::format("\"{}\" is no hinge or slide; remove it from this list", name));
      }
      joints_.push_back(joint);
      qpos_.push_back(info.joint_qpos[joint]);
      qvel_.push_back(info.joint_qvel[joint]);
      actuators_.push_back(-1);
      default_pos.push_back(info.home_qpos[qpos_.back()]);
      drives.push_back(TANDEM_DRIVE_POSITION);
      velocity_range_.insert(velocity_range_.end(), {-kInfinity, kInfinity});
    }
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

void Entity::warn_of_pose_beyond_limits(const Model& model, const Section& section) const {
  constexpr double kTolerance = 0.01;
  for (size_t i = 0; i < joints_.size(); ++i) {
    const double* range = model.info().joint_range + ptrdiff_t{2} * joints_[i];
    if (default_pos[i] < range[0] - kTolerance || default_pos[i] > range[1] + kTolerance) {
      section.warn("default_pos",
                   fmt::format("{} for \"{}\" is outside its limits, {:.4g} to {:.4g}; give a "
                               "position within them",
                               default_pos[i], joint_names[i], range[0], range[1]));
    }
  }
}

void Entity::read_mirror(const Section& section) {
  const auto listed = [&](const char* key) {
    std::vector<int32_t> joints;
    for (const std::string& pattern : section.texts(key, sdk::Texts{})) {
      const size_t before = joints.size();
      for (int i = 0; i < std::ssize(joint_names); ++i) {
        if (sdk::matches(pattern, joint_names[i])) joints.push_back(i);
      }
      if (joints.size() == before) {
        section.reject(key, unknown_name("driven joint", pattern, joint_names));
      }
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

// It has none unless each joint's image is among the joints too.
void Entity::take_mirror_of(const Entity& robot) {
  sdk::Mirror mirror;
  for (const int joint : joints_) {
    const int place = robot.find(joint);
    if (place < 0 || robot.mirror_.empty()) return;
    mirror.source.push_back(find(robot.joints_[robot.mirror_.source[place]]));
    mirror.sign.push_back(robot.mirror_.sign[place]);
    if (mirror.source.back() < 0) return;
  }
  mirror_ = mirror;
}

}  // namespace tandem
