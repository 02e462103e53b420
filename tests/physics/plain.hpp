// MuJoCo used directly, as the reference for the engines, and the error measure.
#pragma once

#include <mujoco/mujoco.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

namespace tandem {

struct PlainMujoco {
  explicit PlainMujoco(const std::string& path) {
    std::array<char, 1000> error{};
    m = mj_loadXML(path.c_str(), nullptr, error.data(), error.size());
    if (m == nullptr) throw std::runtime_error(error.data());
    d = mj_makeData(m);
  }
  PlainMujoco(const PlainMujoco&) = delete;
  PlainMujoco& operator=(const PlainMujoco&) = delete;
  ~PlainMujoco() {
    mj_deleteData(d);
    mj_deleteModel(m);
  }
  mjModel* m;
  mjData* d;
};

// max|found - expected| / (1 + max|expected|)
inline double relative_error(const std::vector<double>& found, const mjtNum* expected) {
  double difference = 0;
  double size = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    if (!std::isfinite(found[i])) return INFINITY;
    difference = std::max(difference, std::abs(found[i] - expected[i]));
    size = std::max(size, std::abs(expected[i]));
  }
  return difference / (1 + size);
}

inline double relative_error(const std::vector<double>& found,
                             const std::vector<double>& expected) {
  return relative_error(found, expected.data());
}

}  // namespace tandem
