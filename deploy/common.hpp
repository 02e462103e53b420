// The types, errors and small functions that several parts of deploy/ use.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace deploy {

using Numbers = std::vector<double>;
using Names = std::vector<std::string>;
using Vector = std::array<double, 3>;
using Quaternion = std::array<double, 4>;  // wxyz

// A file or a flag that the user must correct.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Prints the error, and returns the exit status: 2 for bad input, and else 1.
inline int report(const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return dynamic_cast<const BadInput*>(&error) != nullptr ? 2 : 1;
}

// The motor exerts tau + kp (q - its position) + kd (dq - its velocity).
struct MotorCommand {
  double q = 0, dq = 0, tau = 0, kp = 0, kd = 0;
};

// (0, 0, -1) in the axes of a body with this orientation. The quaternion need not have length 1.
inline Vector projected_gravity(const Quaternion& orientation) {
  const auto [w, x, y, z] = orientation;
  const double scale = 2 / (w * w + x * x + y * y + z * z);
  return {scale * (w * y - x * z), -scale * (w * x + y * z), scale * (x * x + y * y) - 1};
}

// The angle between the body's z axis and the world's.
inline double tilt_of(const Quaternion& orientation) {
  return std::acos(std::clamp(-projected_gravity(orientation)[2], -1.0, 1.0));
}

// Throws BadInput unless the whole text is a number from `low` to `high`.
inline double parse_number(const std::string& text, double low, double high) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (!text.empty() && *end == '\0' && value >= low && value <= high) return value;
  throw BadInput(fmt::format("give a number from {} to {}, not \"{}\"", low, high, text));
}

}  // namespace deploy
