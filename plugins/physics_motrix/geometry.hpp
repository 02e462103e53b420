// The adapter's geometry and friction rules, copied out for TandemModelInfo. Creating and
// destroying it need the GIL.
#pragma once

#include "exported_arrays.hpp"

namespace tandem::motrix {

class Geometry {
 public:
  // Afterwards `info` points into this object.
  Geometry(const py::object& model, TandemModelInfo& info);
  Geometry(const Geometry&) = delete;
  Geometry& operator=(const Geometry&) = delete;

 private:
  void export_height_fields();
  void frame_pose(const double* qpos, TandemFrame frame, double* pose) const;

  py::object python_;
  int nq_;
  ExportedArrays arrays_;
  std::list<std::vector<float>> elevations_;
  std::vector<TandemHeightField> height_fields_;
  std::vector<sdk::Numbers> numeric_data_;
  std::vector<TandemValue> numerics_;
};

}  // namespace tandem::motrix
