#include "experiment/curves.hpp"

#include <fstream>

namespace tandem {

Curves read_curves(const std::filesystem::path& metrics) {
  Curves curves;
  std::ifstream lines(metrics);
  for (std::string text; std::getline(lines, text);) {
    // The last line may be cut short.
    const Json line = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!line.contains("env_steps")) continue;
    for (const auto& [name, value] : line.items()) {
      if (value.is_number()) curves[name].push_back({line.at("env_steps"), value});
    }
  }
  return curves;
}

std::vector<Point> averaged(const std::vector<Point>& points) {
  const size_t count = std::min<size_t>(points.size(), 200);
  std::vector<Point> means;
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * points.size() / count;
    const size_t end = (i + 1) * points.size() / count;
    double sum = 0;
    for (size_t j = first; j < end; ++j) sum += points[j].y;
    means.push_back({points[end - 1].x, sum / static_cast<double>(end - first)});
  }
  return means;
}

}  // namespace tandem
