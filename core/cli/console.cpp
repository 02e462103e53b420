#include "cli/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "cli/signals.hpp"
#include "host/error.hpp"
#include "host/names.hpp"

namespace tandem::cli {
namespace {

constexpr double kPlainLineSeconds = 2;
constexpr double kTerminalSeconds = 0.1;

void put(const std::string& text, FILE* stream) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

// Truncates to the terminal's width, since a wrapped line cannot be rewritten.
void rewrite(const std::string& line, FILE* terminal) {
  winsize size{};
  ::ioctl(::fileno(terminal), TIOCGWINSZ, &size);
  const size_t width = size.ws_col > 0 ? size.ws_col - 1 : line.size();
  put(fmt::format("\r{}\x1b[K", line.substr(0, width)), terminal);
}

}  // namespace

void print_line(const std::string& text, FILE* stream) { put(printable(text) + "\n", stream); }

void print_result(const Json& result, bool as_json) {
  if (as_json) return put(pretty(result), stdout);
  size_t width = 24;
  for (const auto& item : result.items()) width = std::max(width, item.key().size());
  for (const auto& [name, value] : result.items()) {
    const std::string text = value.is_string()         ? value.get<std::string>()
                             : value.is_number_float() ? fmt::format("{:.6g}", value.get<double>())
                                                       : value.dump();
    print_line(fmt::format("{:<{}} {}", name, width, text));
  }
}

int report_errors(const std::function<int()>& command) {
  try {
    return command();
  } catch (const Error& error) {
    if (error.status() == TANDEM_STOPPED) return status_after_signal();
    print_line(std::string("error: ") + error.what(), stderr);
    return exit_status(error.status());
  } catch (const std::exception& error) {
    print_line(std::string("error: ") + error.what(), stderr);
    return 1;
  }
}

void check_output_file(const char* flag, const std::filesystem::path& file, const char* extension) {
  if (!equal_ignoring_case(file.extension().string(), extension) || is_directory(file)) {
    throw bad_input("{} {}: name a {} file", flag, file.string(), extension);
  }
  if (::access(absolute(file).parent_path().c_str(), W_OK) != 0) {
    throw bad_input("{} {}: its folder is missing or read-only; choose another", flag,
                    file.string());
  }
}

std::string format_duration(double seconds) {
  const auto whole = std::llround(std::min(seconds, 1e15));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

ProgressLine::ProgressLine(FILE* stream, int64_t iterations, double max_seconds, bool launched)
    : stream_(stream),
      is_terminal_(!launched && ::isatty(::fileno(stream)) != 0),
      iterations_(iterations),
      max_seconds_(max_seconds) {}

ProgressLine::~ProgressLine() {
  if (pending_.empty()) return;
  if (is_terminal_) put("\r\x1b[K", stream_);
  print_line(pending_, stream_);
}

void ProgressLine::show(const Json& metrics) {
  const int64_t iteration = metrics.at("iteration");
  diverged_ += metrics.at("diverged").get<int64_t>();
  const double elapsed = running_.seconds();
  double left =
      elapsed / static_cast<double>(++done_) * static_cast<double>(iterations_ - iteration);
  if (max_seconds_ > 0) left = std::min(left, std::max(0.0, max_seconds_ - elapsed));
  if (metrics.contains("episode_seconds")) {
    episode_length_ = fmt::format("{:.1f} s", metrics["episode_seconds"].get<double>());
  }
  pending_ =
      fmt::format("iteration {}/{}  {:.0f} steps/s  reward {:.3f}  episode {}  {} left", iteration,
                  iterations_, metrics.at("steps_per_s").get<double>(),
                  metrics.at("reward").get<double>(), episode_length_, format_duration(left));
  if (diverged_ > 0) pending_ += fmt::format("  {} diverged", diverged_);

  const double interval = is_terminal_ ? kTerminalSeconds : kPlainLineSeconds;
  if (done_ > 1 && since_shown_.seconds() < interval) return;
  since_shown_ = {};
  if (is_terminal_) return rewrite(pending_, stream_);
  print_line(std::exchange(pending_, ""), stream_);
}

}  // namespace tandem::cli
