// A run's metrics against its environment steps.
#pragma once

#include "experiment/page.hpp"
#include "host/json.hpp"

namespace tandem {

// In the order in which the metrics first appear.
using Curves = nlohmann::ordered_map<std::string, std::vector<Point>>;

Curves read_curves(const std::filesystem::path& metrics);

// At most 200 points, each the mean of its neighbours.
std::vector<Point> averaged(const std::vector<Point>& points);

}  // namespace tandem
