#include "experiment/report.hpp"

#include <fmt/format.h>

#include <fstream>

#include "host/json.hpp"

namespace tandem {
namespace {

constexpr size_t kMaxPoints = 200;

constexpr const char* kStyle = R"(
:root { color-scheme: light dark; font: 15px system-ui, sans-serif }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(15rem, 1fr)); gap: 1.2rem }
figure { margin: 0 }
figcaption { display: flex; justify-content: space-between; gap: 1rem }
svg text { font-size: 10px; fill: currentColor; opacity: 0.7 }
svg path { fill: none; stroke: #8886 }
polyline { fill: none; stroke: #2a7fd4; stroke-width: 1.5; stroke-linecap: round }
td { padding: 0.15rem 1rem 0.15rem 0 }
meter { width: 12rem }
pre { white-space: pre-wrap })";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    html += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : std::string(1, letter);
  }
  return html;
}

struct Point {
  double steps, value;
};

// Each metric's points, in the order in which the metrics first appear.
using Curves = nlohmann::ordered_map<std::string, std::vector<Point>>;

Curves read_curves(const fs::path& metrics) {
  Curves curves;
  std::ifstream lines(metrics);
  for (std::string text; std::getline(lines, text);) {
    const Json line = Json::parse(text);
    for (const auto& [name, value] : line.items()) {
      if (value.is_number()) curves[name].push_back({line.at("env_steps"), value});
    }
  }
  return curves;
}

std::vector<Point> averaged(const std::vector<Point>& points) {
  const size_t count = std::min(points.size(), kMaxPoints);
  std::vector<Point> means;
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * points.size() / count;
    const size_t end = (i + 1) * points.size() / count;
    double sum = 0;
    for (size_t j = first; j < end; ++j) sum += points[j].value;
    means.push_back({points[end - 1].steps, sum / static_cast<double>(end - first)});
  }
  return means;
}

std::string chart(const std::string& name, const std::vector<Point>& all, double last_steps) {
  const std::vector<Point> points = averaged(all);
  const auto [low, high] = std::minmax_element(points.begin(), points.end(),
                                               [](Point a, Point b) { return a.value < b.value; });
  std::string line;
  for (const Point point : points) {
    const double height =
        high->value > low->value ? (point.value - low->value) / (high->value - low->value) : 0.5;
    // The first is given twice, so that a single point shows as a dot.
    for (int repeat = line.empty() ? 2 : 1; repeat > 0; --repeat) {
      line += fmt::format("{:.1f},{:.1f} ", 52 + 186 * point.steps / last_steps, 100 - 92 * height);
    }
  }
  return fmt::format(
      R"(<figure><figcaption><span>{}</span><b>{:.4g}</b></figcaption><svg viewBox="0 0 240 118">)"
      R"(<path d="M52 6V102H238"/><polyline points="{}"/><g text-anchor="end">)"
      R"(<text x="48" y="12">{:.3g}</text><text x="48" y="102">{:.3g}</text>)"
      R"(<text x="238" y="114">{:.0f} steps</text></g></svg></figure>)",
      escaped(name.substr(name.find('/') + 1)), points.back().value, line, high->value, low->value,
      last_steps);
}

std::string time_table(const Curves& curves) {
  const double total = curves.at("seconds").back().value;
  std::string rows;
  for (const auto& [key, words] :
       {std::pair{"time/collect", "Collecting: acting, physics and terms"},
        {"time/collect_wait", "The collector waiting"},
        {"time/learn", "Learning"},
        {"time/learn_wait", "The learner waiting"},
        {"time/transfer", "Storing and moving data"},
        {"time/sum", "Of learning: sums between ranks"}}) {
    if (curves.count(key) == 0) continue;
    double seconds = 0;
    for (const Point point : curves.at(key)) seconds += point.value;
    rows += fmt::format(R"(<tr><td>{}<td>{:.1f} s<td><meter value="{:.3f}"></meter>)", words,
                        seconds, seconds / total);
  }
  return "<h2>Where the time went</h2><table>" + rows + "</table>\n";
}

std::string results(const Curves& curves) {
  if (curves.empty()) return "<p>No iteration has run.</p>\n";
  const double steps = curves.at("env_steps").back().value;
  std::string html =
      fmt::format("<p>{:.0f} iterations and {:.0f} steps in {:.1f} s.</p>\n",
                  curves.at("iteration").back().value, steps, curves.at("seconds").back().value);
  const auto add = [&](const char* title, std::initializer_list<const char*> prefixes) {
    std::string charts;
    for (const char* prefix : prefixes) {
      for (const auto& [name, points] : curves) {
        if (name == prefix ||
            (name.starts_with(prefix) && std::string_view(prefix).ends_with('/'))) {
          charts += chart(name, points, steps) + "\n";
        }
      }
    }
    if (!charts.empty()) html += fmt::format("<h2>{}</h2><section>\n{}</section>\n", title, charts);
  };
  add("Progress",
      {"reward", "scores/", "episode_seconds", "terminated", "diverged", "steps_per_s"});
  std::string of_variants;
  for (const auto& [name, points] : curves) {
    const std::string metric = name.substr(name.find('/', name.find('/') + 1) + 1);
    if (name.starts_with("variants/") && (metric == "reward" || metric.starts_with("scores/"))) {
      of_variants += chart(name, points, steps) + "\n";
    }
  }
  if (!of_variants.empty()) html += "<h2>Variants</h2><section>\n" + of_variants + "</section>\n";
  add("Reward terms, for each simulated second", {"rewards/"});
  add("Learner", {"learner/"});
  return html + time_table(curves);
}

}  // namespace

void write_report(const RunFolder& folder) {
  const Json manifest = read_json_object(folder.manifest());
  const auto text = [&](const char* section, const char* key) {
    return escaped(manifest.at(section).at(key).get<std::string>());
  };
  const std::string title = fmt::format("{} with {} in {}", text("task", "name"),
                                        text("algorithm", "plugin"), text("physics", "plugin"));
  write_atomically(folder.report(),
                   fmt::format(R"(<!doctype html><html lang="en"><meta charset="utf-8">)"
                               R"(<meta name="viewport" content="width=device-width">)"
                               "<title>{0}</title><style>{1}</style>\n<h1>{0}</h1>\n{2}"
                               "<details><summary>Settings</summary><pre>{3}</pre></details>\n",
                               title, kStyle, results(read_curves(folder.metrics())),
                               escaped(pretty(manifest))));
}

}  // namespace tandem
