// The settings that differ between two manifests.
#pragma once

#include <vector>

#include "host/json.hpp"

namespace tandem {

// A setting's value, for a message.
std::string format_setting(const Json& value);

struct Change {
  std::string field;   // dotted
  Json before, after;  // null where it is not set

  // As in "algorithm.gamma: 0.97 -> 0.99".
  std::string text() const;
};

std::vector<Change> find_changes(const Json& before, const Json& after);

// The parts of a manifest that decide what is learned.
Json learning_settings(const Json& manifest);

}  // namespace tandem
