#include "experiment/comparison.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "experiment/changes.hpp"
#include "experiment/curves.hpp"
#include "experiment/exported_policy.hpp"

namespace tandem {
namespace {

void flatten(const Json& value, const std::string& field, std::map<std::string, Json>& into) {
  if (!value.is_object() || value.empty()) {
    into[field] = value;
    return;
  }
  for (const auto& [key, inner] : value.items())
    flatten(inner, field.empty() ? key : fmt::format("{}.{}", field, key), into);
}

// The mean, and the sample's standard deviation if it has several values.
std::string mean_and_spread(const std::vector<double>& values) {
  if (values.empty()) return "-";
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return fmt::format("{:.4g}", mean) +
         (count > 1 ? fmt::format(" +- {:.2g}", std::sqrt(squares / (count - 1))) : "");
}

std::string html_table(const Comparison::Rows& rows) {
  std::string html = "<table>";
  for (const auto& row : rows) {
    html += "\n<tr>";
    for (const std::string& cell : row)
      html += (&row == rows.data() ? "<th>" : "<td>") + escape_html(cell);
  }
  return html + "</table>\n";
}

}  // namespace

void Comparison::add(const fs::path& run, const Json& scores) {
  Run added{run, {}, scores, {}, 0};
  Settings settings;
  if (is_export(run)) {
    settings["export"] = run.string();
  } else {
    const RunFolder folder = RunFolder::open(run);
    Json manifest = read_json_object(folder.manifest());
    added.seed = manifest.value("seed", Json());
    added.metrics = folder.metrics();
    for (const char* key :
         {"seed", "threads", "learner", "cluster", "checkpoint", "plugin_path", "versions"})
      manifest.erase(key);
    // A checkpoint or an unfinished run is not one more seed of the finished ones.
    const bool is_timed = fs::is_directory(run) && manifest.value("max_seconds", 0.0) > 0;
    if (!is_timed) manifest["iterations"] = scores.at("iteration");
    flatten(manifest, "", settings);
  }
  added.group =
      static_cast<int>(std::find(groups_.begin(), groups_.end(), settings) - groups_.begin());
  if (added.group == std::ssize(groups_)) groups_.push_back(std::move(settings));
  for (const int group : {0, added.group}) {
    for (const auto& [field, value] : groups_[group]) {
      if (setting(0, field) != setting(added.group, field)) differences_.insert(field);
    }
  }
  runs_.push_back(std::move(added));
}

Json Comparison::setting(int group, const std::string& field) const {
  const auto found = groups_[group].find(field);
  return found != groups_[group].end() ? found->second : Json();
}

std::string Comparison::group_name(int group) const {
  std::vector<std::string> parts;
  for (const std::string& field : differences_)
    parts.push_back(fmt::format("{}={:.40}", field, format_setting(setting(group, field))));
  if (!parts.empty() && !has_many_differences()) return fmt::format("{}", fmt::join(parts, " "));
  const auto is_member = [&](const Run& run) { return run.group == group; };
  return std::find_if(runs_.begin(), runs_.end(), is_member)->path.string() +
         (std::count_if(runs_.begin(), runs_.end(), is_member) > 1 ? " and others" : "");
}

std::vector<std::string> Comparison::score_keys() const {
  std::vector<std::string> keys{"survived", "reward"};
  for (const Run& run : runs_) {
    for (const auto& [key, value] : run.scores.items()) {
      if (key.starts_with("scores/") && std::count(keys.begin(), keys.end(), key) == 0)
        keys.push_back(key);
    }
  }
  return keys;
}

Json Comparison::as_json() const {
  Json all = Json::array();
  for (const Run& run : runs_) {
    Json one{{"run", run.path.string()}};
    one.update(run.scores);
    one.update({{"seed", run.seed}, {"group", run.group}, {"settings", Json::object()}});
    for (const std::string& field : differences_)
      one["settings"][field] = setting(run.group, field);
    all.push_back(one);
  }
  return all;
}

Comparison::Rows Comparison::score_table() const {
  const std::vector<std::string> keys = score_keys();
  Rows rows{{"group", "runs"}};
  for (const std::string& key : keys) rows[0].push_back(key.substr(key.find('/') + 1));
  for (int group = 0; group < std::ssize(groups_); ++group) {
    const auto count = std::count_if(runs_.begin(), runs_.end(),
                                     [&](const Run& run) { return run.group == group; });
    rows.push_back({group_name(group), std::to_string(count)});
    for (const std::string& key : keys) {
      std::vector<double> values;
      for (const Run& run : runs_) {
        if (run.group == group && run.scores.value(key, Json()).is_number())
          values.push_back(run.scores[key]);
      }
      rows.back().push_back(mean_and_spread(values));
    }
  }
  return rows;
}

Comparison::Rows Comparison::settings_table() const {
  Rows rows{{"setting"}};
  for (int group = 0; group < std::ssize(groups_); ++group) rows[0].push_back(group_name(group));
  for (const std::string& field : differences_) {
    rows.push_back({field});
    for (int group = 0; group < std::ssize(groups_); ++group)
      rows.back().push_back(fmt::format("{:.60}", format_setting(setting(group, field))));
  }
  return rows;
}

std::string Comparison::as_html() const {
  std::string html =
      "<h2>Scores</h2><p>The mean and standard deviation over each group's seeds.</p>" +
      html_table(score_table());
  if (has_many_differences())
    html += "<h2>Settings that differ</h2>" + html_table(settings_table());
  std::vector<Curves> curves;
  curves.reserve(runs_.size());
  for (const Run& run : runs_) curves.push_back(read_curves(run.metrics));
  html += "<h2>Training</h2><p>The runs of a group have one colour.</p>";
  for (const std::string& key : score_keys()) {
    std::vector<Series> series;
    for (size_t i = 0; i < runs_.size(); ++i) {
      const fs::path name = (runs_[i].path / "").parent_path().filename();
      series.push_back({name, averaged(curves[i][key]), runs_[i].group});
    }
    html += wide_chart(key, series, "steps");
  }
  return html_page(fmt::format("A comparison of {} runs", runs_.size()), html);
}

}  // namespace tandem
