// Tests whether the velocity command that a setting names is zero, which tells the robot to stand.
#pragma once

#include "terms.hpp"

namespace tandem::tasks {

class ZeroCommand {
 public:
  // If the setting is absent and `fallback` is empty, the test is always false.
  explicit ZeroCommand(const Setup& setup, const char* key = "rests_with",
                       const std::string& fallback = "")
      : column_(setup.text(key, fallback).empty() ? -1 : setup.command(fallback, 3, key).column) {}

  bool is_enabled() const { return column_ >= 0; }
  bool operator()(const Env& env) const {
    if (!is_enabled()) return false;
    const float* velocity = env.commands() + column_;
    return velocity[0] == 0 && velocity[1] == 0 && velocity[2] == 0;
  }

 private:
  int column_;
};

}  // namespace tandem::tasks
