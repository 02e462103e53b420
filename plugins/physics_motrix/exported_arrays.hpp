// Copies a Python object's list attributes into C arrays that live as long as this object.
#pragma once

#include <pybind11/stl.h>

#include <list>

#include "interpreter.hpp"
#include "tandem/abi/physics.h"
#include "tandem/sdk/settings.hpp"

namespace tandem::motrix {

class ExportedArrays {
 public:
  explicit ExportedArrays(py::handle source) : source_(source) {}

  TandemNames names(const char* attribute) {
    const TandemValue list =
        names_.emplace_back(source_.attr(attribute).cast<sdk::Texts>()).value();
    return {static_cast<int32_t>(list.count), list.texts};
  }
  const int32_t* integers(const char* attribute) {
    return integers_.emplace_back(source_.attr(attribute).cast<std::vector<int32_t>>()).data();
  }
  const double* numbers(const char* attribute) {
    return numbers_.emplace_back(source_.attr(attribute).cast<sdk::Numbers>()).data();
  }

 private:
  py::handle source_;
  std::list<sdk::TextList> names_;
  std::list<std::vector<int32_t>> integers_;
  std::list<sdk::Numbers> numbers_;
};

}  // namespace tandem::motrix
