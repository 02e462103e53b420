// CPython for plugins: embedded, unless the host is Python.
#pragma once

#include <pybind11/pybind11.h>

namespace tandem::python {

namespace py = pybind11;

// The Python to embed. Set it from the host's when the plugin loads.
inline const char* program = nullptr;

// Starts an interpreter if none runs, and lets it import from the plugin's folder.
void start_interpreter();

// A flat NumPy array on the host's memory. The caller holds the GIL.
py::object view(const void* data, const char* dtype, size_t bytes);

}  // namespace tandem::python
