// One model and one data, as anyone would use MuJoCo, and how far a result is from theirs.
#pragma once

#include <mujoco/mujoco.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

namespace tandem {

struct Plain {
  explicit Plain(const std::string& path) {
    std::array<char, 1000> error{};
    m = mj_loadXML(path.c_str(), nullptr, error.data(), error.size());
    if (m == nullptr) throw std::runtime_error(error.data());
    d = mj_makeData(m);
  }
  Plain(const Plain&) = delete;
  Plain& operator=(const Plain&) = delete;
  ~Plain() {
    mj_deleteData(d);
    mj_deleteModel(m);
  }
  mjModel* m;
  mjData* d;
};

// The largest difference, as a share of one more than the largest expected value.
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
