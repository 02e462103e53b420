// The contacts of the geoms that a setting lists. All of a body's geoms count as one group.
#pragma once

#include "rotation.hpp"
#include "terms.hpp"

namespace tandem::tasks {

class ContactGroups {
 public:
  // Only contacts with the geom `other` count, unless it is -1.
  ContactGroups(const Setup& setup, const char* key, int other = -1) {
    for (sdk::GeomGroup& group : setup.geom_groups(key)) {
      for (int& geom : group.geoms) geom = setup.contact(geom, other);
      columns_.push_back(group.geoms);
    }
  }
  // The setting "feet", on the geom that the setting "ground" names, or on any.
  static ContactGroups feet(const Setup& setup) {
    const std::string ground = setup.text("ground", "");
    return {setup, "feet",
            ground.empty() ? -1 : setup.object("ground", TANDEM_OBJECT_GEOM, ground)};
  }

  int size() const { return static_cast<int>(columns_.size()); }
  const std::vector<int>& columns(int group) const { return columns_[group]; }

  bool touches(const Env& env, int group) const {
    return std::any_of(columns_[group].begin(), columns_[group].end(), [&](int column) {
      return env.contacts()[column + TANDEM_CONTACT_COUNT] > 0;
    });
  }
  Vector force(const Env& env, int group) const {
    Vector net{};
    for (const int column : columns_[group]) {
      for (int i = 0; i < 3; ++i) net[i] += env.contacts()[column + TANDEM_CONTACT_FORCE + i];
    }
    return net;
  }

 private:
  std::vector<std::vector<int>> columns_;
};

}  // namespace tandem::tasks
