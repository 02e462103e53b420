#include "embedding.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "tandem/sdk/error.hpp"

namespace tandem::python {
namespace {

constexpr char kInThisLibrary = 0;

std::filesystem::path library_of(const void* symbol) {
  Dl_info library{};
  ::dladdr(symbol, &library);
  return library.dli_fname;
}

void embed() {
  // NumPy's products here are tiny, and its threads would be outside the run's budget.
  ::setenv("OPENBLAS_NUM_THREADS", "1", /*overwrite=*/0);

  PyPreConfig before;
  PyPreConfig_InitIsolatedConfig(&before);
  before.utf8_mode = 1;
  PyStatus status = Py_PreInitialize(&before);
  // Isolated, it leaves signals to the host and imports nothing from the working directory.
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  config.buffered_stdio = 0;  // nothing would flush it at the exit
  if (PyStatus_Exception(status) == 0) {
    status = PyConfig_SetBytesString(&config, &config.executable, program);
  }
  if (PyStatus_Exception(status) == 0) status = Py_InitializeFromConfig(&config);
  PyConfig_Clear(&config);
  if (PyStatus_Exception(status) != 0) {
    throw sdk::Error(TANDEM_UNSUPPORTED,
                     "cannot start " + std::string(program) + ": " +
                         (status.err_msg != nullptr ? status.err_msg : "it exited"));
  }
  // pybind11 sets itself up on the thread that has the GIL. The interpreter is never finalised.
  py::detail::get_internals();
  PyEval_SaveThread();
}

}  // namespace

void start_interpreter() {
  if (Py_IsInitialized() == 0) embed();
  const py::gil_scoped_acquire gil;
  const std::string folder = library_of(&kInThisLibrary).parent_path();
  py::module_::import("sys").attr("path").attr("append")(folder);
}

py::object view(const void* data, const char* dtype, size_t bytes) {
  static char nothing = 0;
  return py::module_::import("numpy").attr("frombuffer")(
      py::memoryview::from_memory(bytes > 0 ? const_cast<void*>(data) : &nothing,
                                  static_cast<py::ssize_t>(bytes)),
      dtype);
}

}  // namespace tandem::python
