// MotrixSim's adapter in Python, and its exceptions at the C ABI.
#pragma once

#include <functional>

#include "embedding.hpp"
#include "tandem/sdk/error.hpp"

namespace tandem::motrix {

namespace py = pybind11;

// Starts an interpreter if none runs, and imports the package beside this library.
void start_python();
// The caller holds the GIL.
py::module_ adapter();

// Runs the body of an ABI function on any thread, holding the GIL.
TandemStatus guard(TandemError* error, const std::function<void()>& body) noexcept;

}  // namespace tandem::motrix
