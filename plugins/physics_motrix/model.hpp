// The adapter's model, with its description copied out for the host. All but `info` and `nominal`
// need the GIL.
#pragma once

#include <map>
#include <optional>

#include "geometry.hpp"

struct TandemModel {
 public:
  TandemModel(const TandemModelArgs& args, const TandemHost& host);

  const pybind11::object& python() const { return python_; }
  const TandemModelInfo& info() const { return info_; }
  double nominal(TandemParameter parameter) const {
    return nominal_.at(parameter.field)[parameter.object][parameter.component];
  }

 private:
  pybind11::object python_;
  std::map<TandemField, std::vector<std::vector<double>>> nominal_;
  tandem::motrix::ExportedArrays arrays_;
  std::optional<tandem::motrix::Geometry> geometry_;
  TandemModelInfo info_{};
};
