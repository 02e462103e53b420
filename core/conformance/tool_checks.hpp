// Checks of the plugins around training: scenes, drafts, viewers, actors and comms.
#pragma once

#include <functional>

#include "host/catalog.hpp"
#include "host/config.hpp"

namespace tandem::conformance {

struct ToolCheck {
  const char* name;
  // The section has the offer's "example", beneath the user's settings for its kind.
  std::function<void(const Provider&, const Section&)> run;
};

std::vector<ToolCheck> writer_checks(const std::string& kind);
std::vector<ToolCheck> viewer_checks();
std::vector<ToolCheck> actor_checks();
std::vector<ToolCheck> comm_checks();

}  // namespace tandem::conformance
