// tandem compare
#include <set>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "experiment/comparison.hpp"
#include "experiment/evaluation.hpp"
#include "host/error.hpp"

namespace tandem::cli {
namespace {

// A folder of runs, such as a sweep's, stands for them all.
std::vector<fs::path> expand_runs(const std::vector<std::string>& given) {
  std::vector<fs::path> runs;
  std::set<fs::path> seen;
  for (const fs::path path : given) {
    std::set<fs::path> within;
    std::error_code no_folder;
    for (const fs::path& entry : fs::directory_iterator(path, no_folder)) {
      if (fs::exists(entry / "manifest.json", no_folder)) within.insert(entry);
    }
    if (within.empty() || fs::exists(path / "manifest.json")) within = {path};
    for (const fs::path& run : within) {
      if (seen.insert(fs::weakly_canonical(run / "")).second) runs.push_back(run);
    }
  }
  return runs;
}

void print_table(const Comparison::Rows& rows) {
  std::vector<size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size() + 2);
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}", row[i], widths[i]);
    print_line(line);
  }
}

}  // namespace

int compare(const Arguments& arguments) {
  if (arguments.out) check_output_file("--html", *arguments.out, ".html");
  const StopFlag& stop = stop_on_signals();
  Comparison comparison;
  for (const fs::path& run : expand_runs(arguments.runs)) {
    const auto policy = TrainedPolicy::open(run, arguments.request.flags, "tandem compare");
    comparison.add(run, describe_and_evaluate(*policy, arguments.envs, stop));
  }
  if (arguments.out) write_atomically(*arguments.out, comparison.as_html());
  if (arguments.json) {
    print_result(comparison.as_json(), true);
    return 0;
  }
  if (comparison.has_many_differences()) {
    print_table(comparison.settings_table());
    print_line("");
  }
  print_table(comparison.score_table());
  return 0;
}

}  // namespace tandem::cli
