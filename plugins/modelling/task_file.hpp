// Writing a drafted task and its scene.
#pragma once

#include <nlohmann/json.hpp>

#include "draft.hpp"

namespace tandem::modelling {

using Json = nlohmann::ordered_json;

// To three significant digits.
double rounded(double value);

// Writes the scene beside the task's `file`, and returns its name.
std::string save_scene(const Draft& draft, const std::string& file);
// The draft's notes become comments at the top.
void save_task(const Draft& draft, const Json& task, const std::string& path);

}  // namespace tandem::modelling
