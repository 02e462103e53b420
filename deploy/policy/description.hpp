// policy.json, read and checked. docs/deploying.md describes its keys.
#pragma once

#include <algorithm>
#include <cmath>

#include "policy/field.hpp"

namespace deploy {

struct Range {
  double low = -HUGE_VAL, high = HUGE_VAL;
  double clamp(double value) const { return std::clamp(value, low, high); }
};

struct Observation {
  Field entry;
  std::string term;
  size_t width = 0, history = 1;
  Numbers scale{};
  Range clip{};
  std::vector<size_t> joints{};  // of a term of joints
  std::vector<Range> ranges{};   // of a command: as trained, and widened to include 0
  double frequency = 0;          // of gait_phase, as are the next two
  Numbers offsets{};
  bool is_zero_at_rest = false;
};

// One output of the network.
struct Action {
  Field term_field;
  std::string term;
  size_t joint;
  double scale;
};

// An input of the network, and the output that feeds it at the next step.
struct Memory {
  std::string input, output;
  size_t width;
};

struct Description {
  explicit Description(const std::filesystem::path& folder);

  size_t observation_width() const;
  // NAME_low and NAME_high, for each joint.
  std::vector<Range> limits(const std::string& name) const;

  Field file;
  double control_dt;
  Names joints;
  Numbers default_pos, kp, kd;
  std::vector<Range> target_limits;
  std::vector<Action> actions;
  std::vector<Observation> observations;
  std::vector<Memory> memory;
};

}  // namespace deploy
