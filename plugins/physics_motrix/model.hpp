// The adapter's model, with its description copied out for the host. All but `info` and `nominal`
// need the GIL.
#pragma once

#include <list>

#include "interpreter.hpp"
#include "tandem/abi/physics.h"
#include "tandem/sdk/settings.hpp"

struct TandemModel {
 public:
  TandemModel(const TandemModelArgs& args, const TandemHost& host);

  const pybind11::object& python() const { return python_; }
  const TandemModelInfo& info() const { return info_; }
  double nominal(TandemParameter parameter) const {
    return nominal_[parameter.field][parameter.object][parameter.component];
  }

 private:
  TandemNames names(const char* attribute);
  const int32_t* integers(const char* attribute);
  const double* numbers(const char* attribute);

  pybind11::object python_;
  std::vector<std::vector<std::vector<double>>> nominal_;
  std::list<tandem::sdk::TextList> names_;
  std::list<std::vector<int32_t>> integers_;
  std::list<std::vector<double>> numbers_;
  TandemModelInfo info_{};
};
