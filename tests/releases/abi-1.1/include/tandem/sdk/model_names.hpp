// Finding a model's objects by name or by pattern.
#pragma once

#include <array>

#include "tandem/abi/physics.h"
#include "tandem/sdk/names.hpp"
#include "tandem/sdk/settings.hpp"

namespace tandem::sdk {

// By TandemObjectType.
inline constexpr std::array<const char*, 5> kObjectTypeNames{"body", "joint", "geom", "site",
                                                             "actuator"};

inline TandemNames names_of(const TandemModelInfo& model, TandemObjectType type) {
  return std::array{model.bodies, model.joints, model.geoms, model.sites, model.actuators}.at(type);
}

inline bool is_hinge_or_slide(const TandemModelInfo& model, int joint) {
  return model.joint_type[joint] == TANDEM_JOINT_HINGE ||
         model.joint_type[joint] == TANDEM_JOINT_SLIDE;
}

// The model must state its geometry.
inline bool can_collide(const TandemModelInfo& model, int geom) {
  const int32_t* pairs_end = model.pair_geoms + ptrdiff_t{2} * model.pair_count;
  return model.geom_contype[geom] != 0 || model.geom_conaffinity[geom] != 0 ||
         std::find(model.pair_geoms, pairs_end, geom) != pairs_end;
}

// One geom, or all the geoms of a body.
struct GeomGroup {
  TandemFrame owner;
  std::vector<int> geoms;
};

// Matches come in the model's order. If there is none, `key` is rejected with the nearest name.
class ModelNames {
 public:
  ModelNames(const TandemModelInfo& model, std::string path, const Settings& settings,
             const char* key)
      : model_(model), path_(std::move(path)), settings_(settings), key_(key) {}

  std::vector<int> objects(TandemObjectType type, const std::string& pattern) const {
    std::vector<int> found = search(type, pattern);
    if (found.empty()) reject(kObjectTypeNames.at(type), pattern, all(type));
    return found;
  }
  int object(TandemObjectType type, const std::string& pattern) const {
    if (type != TANDEM_OBJECT_GEOM) return only(objects(type, pattern), pattern);
    return only(only(geoms(pattern), pattern).geoms, pattern);
  }

  // A group for each geom that matches or, after "body:", for each body that has geoms.
  std::vector<GeomGroup> geoms(const std::string& pattern) const {
    std::vector<GeomGroup> groups;
    const auto body_pattern = after_prefix(TANDEM_OBJECT_BODY, pattern);
    if (!body_pattern) {
      const std::string name = after_prefix(TANDEM_OBJECT_GEOM, pattern).value_or(pattern);
      if (search(TANDEM_OBJECT_GEOM, name).empty() && !search(TANDEM_OBJECT_BODY, name).empty()) {
        settings_.reject(key_, path_ + " has no geom \"" + name + "\"; for a body's geoms, write " +
                                   "\"body:" + name + '"');
      }
      for (const int geom : objects(TANDEM_OBJECT_GEOM, name)) {
        groups.push_back({{TANDEM_OBJECT_GEOM, geom}, {geom}});
      }
      return checked(groups, pattern);
    }
    for (const int body : objects(TANDEM_OBJECT_BODY, *body_pattern)) {
      GeomGroup group{{TANDEM_OBJECT_BODY, body}, {}};
      for (int geom = 0; geom < model_.geoms.count; ++geom) {
        if (model_.geom_body[geom] == body) group.geoms.push_back(geom);
      }
      if (!group.geoms.empty()) groups.push_back(group);
    }
    if (groups.empty()) settings_.reject(key_, pattern + " has no geom; name a body that has one");
    return checked(groups, pattern);
  }

  // The bodies that match, or else the sites, or else the geoms. A prefix such as "geom:" chooses.
  std::vector<TandemFrame> frames(const std::string& pattern) const {
    std::vector<TandemFrame> found;
    Texts choices;
    for (const TandemObjectType type :
         {TANDEM_OBJECT_BODY, TANDEM_OBJECT_SITE, TANDEM_OBJECT_GEOM}) {
      const auto name = after_prefix(type, pattern);
      for (const int object : name ? objects(type, *name) : search(type, pattern)) {
        found.push_back({type, object});
      }
      if (!found.empty()) return found;
      for (const std::string& choice : all(type)) choices.push_back(choice);
    }
    reject("body, site or geom", pattern, choices);
  }
  TandemFrame frame(const std::string& pattern) const { return only(frames(pattern), pattern); }

  std::string name(TandemFrame frame) const {
    return names_of(model_, frame.type).names[frame.object];
  }
  // As in "site:imu".
  std::string prefixed_name(TandemFrame frame) const {
    return std::string(kObjectTypeNames.at(frame.type)) + ':' + name(frame);
  }

 private:
  static std::optional<std::string> after_prefix(TandemObjectType type, const std::string& text) {
    const std::string prefix = std::string(kObjectTypeNames.at(type)) + ':';
    if (!text.starts_with(prefix)) return std::nullopt;
    return text.substr(prefix.size());
  }
  Texts all(TandemObjectType type) const {
    const TandemNames names = names_of(model_, type);
    return {names.names, names.names + names.count};
  }
  // No pattern matches the world body, and only "*" matches a geom that has no name.
  std::vector<int> search(TandemObjectType type, const std::string& pattern) const {
    const TandemNames names = names_of(model_, type);
    std::vector<int> found;
    for (int i = type == TANDEM_OBJECT_BODY && is_pattern(pattern) ? 1 : 0; i < names.count; ++i) {
      const bool is_unnamed = pattern == "*" && *names.names[i] == 0;
      if (matches(pattern, names.names[i]) || (is_unnamed && type == TANDEM_OBJECT_GEOM)) {
        found.push_back(i);
      } else if (is_unnamed && (type != TANDEM_OBJECT_JOINT || is_hinge_or_slide(model_, i))) {
        settings_.warn(key_, std::string(R"("*" leaves out each )") + kObjectTypeNames.at(type) +
                                 " that has no name; name them in " + path_);
      }
    }
    return found;
  }
  // Warns if none of the geoms collides, where the engine states that.
  std::vector<GeomGroup> checked(std::vector<GeomGroup> groups, const std::string& pattern) const {
    if (model_.frame_pose == nullptr) return groups;
    for (const GeomGroup& group : groups) {
      for (const int geom : group.geoms) {
        if (can_collide(model_, geom)) return groups;
      }
    }
    settings_.warn(key_,
                   '"' + pattern + "\" never touches anything; give it a contype in " + path_);
    return groups;
  }
  template <class Item>
  Item only(const std::vector<Item>& found, const std::string& pattern) const {
    if (found.size() > 1) {
      settings_.reject(key_, '"' + pattern + "\" matches " + std::to_string(found.size()) +
                                 " objects; name one");
    }
    return found.front();
  }
  [[noreturn]] void reject(const std::string& what, const std::string& pattern,
                           const Texts& choices) const {
    settings_.reject(key_, path_ + " has no " + what + " \"" +
                               pattern.substr(0, kMaxComparedLength) + "\"; " +
                               suggest(pattern, choices));
  }

  const TandemModelInfo& model_;
  std::string path_;
  Settings settings_;
  const char* key_;
};

}  // namespace tandem::sdk
