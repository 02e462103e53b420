// Writing a drafted task and its scene.
#pragma once

#include <nlohmann/json.hpp>

#include "draft.hpp"

namespace tandem::drafting {

using Json = nlohmann::ordered_json;

// To three significant digits.
double rounded(double value);

// The actuators' lag, as an action's delay.
void add_delay(const Draft& draft, Json& action);

// Writes the scene beside the task, and returns its name.
std::string save_scene(const Draft& draft);
// The draft's notes become comments at the top.
void save_task(const Draft& draft, const Json& task);

}  // namespace tandem::drafting
