#include "experiment/report.hpp"

#include <fmt/format.h>

#include "experiment/curves.hpp"
#include "experiment/traces.hpp"

namespace tandem {
namespace {

// Each of `keys` is a metric or, if it ends in a slash, all that begin so, which lose that prefix.
std::vector<Series> select_curves(const Curves& curves,
                                  std::initializer_list<std::string_view> keys) {
  std::vector<Series> selected;
  for (const std::string_view key : keys) {
    for (const auto& [name, points] : curves) {
      if (name == key || (key.ends_with('/') && name.starts_with(key)))
        selected.push_back({name.substr(name.find('/') + 1), averaged(points)});
    }
  }
  return selected;
}

std::string small_charts(const char* title, const std::vector<Series>& all) {
  std::string charts;
  for (const Series& series : all) charts += small_chart(series, "steps");
  return all.empty() ? "" : fmt::format("<h2>{}</h2><section>\n{}</section>\n", title, charts);
}

std::string variant_charts(const Curves& curves) {
  std::vector<Series> all = select_curves(curves, {"variants/"});
  std::erase_if(all, [](const Series& series) {
    const std::string metric = series.name.substr(series.name.find('/') + 1);
    return metric != "reward" && !metric.starts_with("scores/");
  });
  return small_charts("Variants", all);
}

std::string reward_charts(const Curves& curves) {
  std::vector<Series> terms = select_curves(curves, {"rewards/"});
  const std::string apart = small_charts("Each reward term", terms);
  std::stable_sort(terms.begin(), terms.end(), [](const Series& a, const Series& b) {
    return a.points.back().y > b.points.back().y;
  });
  return "<h2>Reward terms</h2>" +
         wide_chart("Weighted, for each simulated second", terms, "steps") + apart;
}

std::string termination_chart(const Curves& curves) {
  std::vector<Point> timed_out = curves.at("episodes");
  for (size_t i = 0; i < timed_out.size(); ++i) timed_out[i].y -= curves.at("terminated").at(i).y;
  std::vector<Series> causes = select_curves(curves, {"terminations/", "diverged"});
  causes.push_back({"time limit", averaged(timed_out)});
  return "<h2>Terminations by cause</h2>" +
         wide_chart("Episodes in each iteration", causes, "steps");
}

std::string time_table(const Curves& curves) {
  const double total = curves.at("seconds").back().y;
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
    for (const Point point : curves.at(key)) seconds += point.y;
    rows += fmt::format(R"(<tr><td>{}<td>{:.1f} s<td><meter value="{:.3f}"></meter>)", words,
                        seconds, seconds / total);
  }
  return "<h2>Where the time went</h2><table>" + rows + "</table>\n";
}

std::string results(const Curves& curves, const TrainedPolicy& policy) {
  if (curves.empty()) return "<p>No iteration has run.</p>\n";
  const auto last = [&](const char* key) { return curves.at(key).back().y; };
  return fmt::format(
             "<p>{:.0f} iterations and {:.0f} steps in {:.1f} s. Point at a chart for its "
             "values.</p>\n",
             last("iteration"), last("env_steps"), last("seconds")) +
         small_charts("Progress", select_curves(curves, {"reward", "scores/", "episode_seconds",
                                                         "steps_per_s"})) +
         variant_charts(curves) + reward_charts(curves) + termination_chart(curves) +
         episode_traces(policy) + small_charts("Learner", select_curves(curves, {"learner/"})) +
         time_table(curves);
}

}  // namespace

void write_report(const RunFolder& folder, const TrainedPolicy& policy) {
  const Json manifest = read_json_object(folder.manifest());
  const auto text = [&](const char* section, const char* key) {
    return manifest.at(section).at(key).get<std::string>();
  };
  const std::string title = fmt::format("{} with {} in {}", text("task", "name"),
                                        text("algorithm", "plugin"), text("physics", "plugin"));
  const std::string body =
      fmt::format("{}<details><summary>Settings</summary><pre>{}</pre></details>\n",
                  results(read_curves(folder.metrics()), policy), escape_html(pretty(manifest)));
  write_atomically(folder.report(), html_page(title, body));
}

}  // namespace tandem
