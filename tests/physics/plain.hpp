// One model and one data, as anyone would use MuJoCo.
#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <stdexcept>
#include <string>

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

}  // namespace tandem
