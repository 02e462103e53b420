#include "experiment/metrics_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <fstream>

#include "experiment/event_file.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

constexpr std::string_view kEventPrefix = "events.out.tfevents.";
constexpr std::string_view kEventSuffix = ".tandem";

std::string to_record(const Json& line) {
  std::vector<std::pair<std::string, double>> scalars;
  for (const auto& [name, value] : line.items()) {
    if (value.is_number() && name != "iteration" && name != "wall_time") {
      scalars.emplace_back(name, value);
    }
  }
  return scalars_record(line.value("wall_time", 0.0), line.at("iteration"), scalars);
}

}  // namespace

void add_metrics(const Metrics& metrics, Json& line) {
  for (const auto& [name, value] : metrics) {
    const bool is_whole = value == std::floor(value) && std::abs(value) < 0x1p53;
    line[name] = is_whole ? Json(static_cast<int64_t>(value)) : Json(value);
  }
}

double wall_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

MetricsLog::MetricsLog(const RunFolder& folder, int64_t iteration) {
  std::string lines;
  std::string events = version_record(wall_time());
  std::ifstream before(folder.metrics());
  for (std::string text; std::getline(before, text);) {
    // A crash may have cut the last line short.
    const Json line = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!line.contains("iteration") || !(line.at("iteration") <= iteration)) continue;
    lines += text + "\n";
    events += to_record(line);
  }
  write_atomically(folder.metrics(), lines);
  lines_.emplace(folder.metrics(), O_WRONLY | O_APPEND);

  // A new name makes a running TensorBoard read the file afresh.
  for (const auto& entry : fs::directory_iterator(folder.path())) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kEventPrefix) && name.ends_with(kEventSuffix)) fs::remove(entry);
  }
  events_.emplace(folder.path() / fmt::format("{}{:.0f}.{}{}", kEventPrefix, wall_time(),
                                              ::getpid(), kEventSuffix),
                  O_WRONLY | O_CREAT | O_APPEND);
  events_->write(events);
}

void MetricsLog::append(const Json& line) const {
  lines_->write(one_line(line) + "\n");
  events_->write(to_record(line));
}

void MetricsLog::sync() const { lines_->sync(); }

}  // namespace tandem
