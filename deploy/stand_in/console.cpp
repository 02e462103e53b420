#include "stand_in/console.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>

namespace deploy {
namespace {

constexpr double kPressSeconds = 0.2;
constexpr std::array<std::string_view, 5> kFaults{"nan", "silence", "crc", "frozen", "none"};

}  // namespace

bool Console::poll() {
  read_available();
  if (releases_at_ && simulation_.seconds() >= *releases_at_) {
    remote_.buttons = 0;
    releases_at_.reset();
  }
  while (simulation_.seconds() >= resumes_at_) {
    const size_t end = input_.find('\n');
    if (end == std::string::npos) return !has_ended_;
    const std::string line = input_.substr(0, end);
    input_.erase(0, end + 1);
    try {
      obey(line);
    } catch (const BadInput& error) {
      const BadInput located(fmt::format("standard input, \"{}\": {}", line, error.what()));
      if (isatty(STDIN_FILENO) == 0) throw located;
      report(located);
    }
  }
  return true;
}

void Console::read_available() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  if (has_ended_ || ::poll(&input, 1, 0) <= 0) return;
  std::array<char, 4096> buffer{};
  const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
  has_ended_ = count <= 0;
  input_ += has_ended_ ? std::string("\n") : std::string(buffer.data(), count);
}

void Console::obey(const std::string& line) {
  std::istringstream stream(line);
  const Names words(std::istream_iterator<std::string>(stream), {});
  const auto is = [&](const char* verb, size_t arguments) {
    return words[0] == verb && words.size() == arguments + 1;
  };
  if (words.empty()) return;
  if (is("press", 1)) {
    remote_.buttons = parse_buttons(words[1]);
    releases_at_ = simulation_.seconds() + kPressSeconds;
    resumes_at_ = *releases_at_ + kPressSeconds / 2;  // so that two presses are two
  } else if (is("hold", 0) || is("hold", 1)) {
    remote_.buttons = parse_buttons(words.size() > 1 ? words[1] : "");
  } else if (is("sticks", 3)) {
    const auto stick = [&](size_t i) { return static_cast<float>(parse_number(words[i], -1, 1)); };
    std::tie(remote_.ly, remote_.lx, remote_.rx) = std::tuple(stick(1), stick(2), stick(3));
  } else if (is("wait", 1)) {
    resumes_at_ = simulation_.seconds() + parse_number(words[1], 0, 1e6);
  } else if (is("band", 1)) {
    words[1] == "off" ? simulation_.release_band()
                      : simulation_.attach_band(parse_number(words[1], -1, 1));
  } else if (is("tilt", 1)) {
    simulation_.tilt(parse_number(words[1], -4, 4));
  } else if (is("fault", 1)) {
    if (std::count(kFaults.begin(), kFaults.end(), words[1]) == 0)
      throw BadInput(fmt::format("give one of {}", fmt::join(kFaults, ", ")));
    fault_ = words[1];
  } else if (is("reset", 0)) {
    simulation_.reset();
  } else {
    throw BadInput(std::string("it is none of these. ") + kConsoleHelp);
  }
}

std::optional<LowState> Console::message() {
  if (fault_ == "silence") return std::nullopt;
  if (fault_ == "frozen") return last_;
  last_ = simulation_.state();
  last_.remote = remote_;
  if (fault_ == "nan") last_.motors[0].q = NAN;
  last_.has_valid_crc = fault_ != "crc";
  return last_;
}

}  // namespace deploy
