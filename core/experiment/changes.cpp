#include "experiment/changes.hpp"

#include <fmt/format.h>

namespace tandem {
namespace {

void add_changes(const Json& before, const Json& after, const std::string& prefix,
                 std::vector<Change>& changes) {
  Json both = before;
  both.update(after);
  for (const auto& [key, ignored] : both.items()) {
    const Json then = before.value(key, Json());
    const Json now = after.value(key, Json());
    if (then.is_object() && now.is_object()) {
      add_changes(then, now, prefix + key + ".", changes);
    } else if (then != now) {
      changes.push_back({prefix + key, then, now});
    }
  }
}

}  // namespace

std::string format_setting(const Json& value) {
  return value.is_null() ? "not set" : fmt::format("{:.1000}", one_line(value));
}

std::string Change::text() const {
  return fmt::format("{}: {} -> {}", field, format_setting(before), format_setting(after));
}

std::vector<Change> find_changes(const Json& before, const Json& after) {
  std::vector<Change> changes;
  add_changes(before, after, "", changes);
  return changes;
}

Json learning_settings(const Json& manifest) {
  Json settings = Json::object();
  for (const char* key : {"envs", "task", "physics", "algorithm"}) {
    if (manifest.contains(key)) settings[key] = manifest.at(key);
  }
  return settings;
}

}  // namespace tandem
