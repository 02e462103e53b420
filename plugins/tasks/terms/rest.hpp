// Whether the robot is told to stand: the velocity command that a setting names is all zero.
#pragma once

#include "terms.hpp"

namespace tandem::tasks {

class Rest {
 public:
  // With no fallback, a term that lacks the setting never rests.
  explicit Rest(const Setup& setup, const char* key = "rests_with",
                const std::string& fallback = "")
      : column_(setup.text(key, fallback).empty() ? -1 : setup.command(fallback, 3, key).column) {}

  bool is_possible() const { return column_ >= 0; }
  bool operator()(const Env& env) const {
    if (!is_possible()) return false;
    const float* velocity = env.commands() + column_;
    return velocity[0] == 0 && velocity[1] == 0 && velocity[2] == 0;
  }

 private:
  int column_;
};

}  // namespace tandem::tasks
