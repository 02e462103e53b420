#include "interpreter.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace tandem::motrix {
namespace {

constexpr const char* kPackage = "tandem_motrix";

std::filesystem::path library_of(const void* symbol) {
  Dl_info library{};
  ::dladdr(symbol, &library);
  return library.dli_fname;
}

void embed() {
  const char* chosen = std::getenv("TANDEM_PYTHON");
  const std::string python = chosen != nullptr && *chosen != '\0' ? chosen : BUILT_FOR_PYTHON;
  if (!std::filesystem::is_regular_file(python)) {
    throw sdk::Error(TANDEM_UNSUPPORTED, python +
                                             " does not exist; set TANDEM_PYTHON to a Python " +
                                             PY_VERSION " that has motrixsim-core");
  }
  // Extension modules expect Python's symbols to be global, and the host loads plugins locally.
  ::dlopen(library_of(&PyBaseObject_Type).c_str(), RTLD_NOW | RTLD_GLOBAL | RTLD_NOLOAD);
  // NumPy's products here are tiny, and its threads would be outside the run's budget.
  ::setenv("OPENBLAS_NUM_THREADS", "1", /*overwrite=*/0);

  PyPreConfig before;
  PyPreConfig_InitIsolatedConfig(&before);
  before.utf8_mode = 1;
  PyStatus status = Py_PreInitialize(&before);
  // Isolated, it leaves signals to the host and imports nothing from the working directory.
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  if (PyStatus_Exception(status) == 0) {
    status = PyConfig_SetBytesString(&config, &config.executable, python.c_str());
  }
  if (PyStatus_Exception(status) == 0) status = Py_InitializeFromConfig(&config);
  PyConfig_Clear(&config);
  if (PyStatus_Exception(status) != 0) {
    throw sdk::Error(TANDEM_UNSUPPORTED,
                     "cannot start " + python + ", which must be like Python " PY_VERSION ": " +
                         (status.err_msg != nullptr ? status.err_msg : "it exited"));
  }
  // pybind11 sets itself up on the thread that has the GIL. The interpreter is never finalised.
  py::detail::get_internals();
  PyEval_SaveThread();
}

sdk::Error translate(const py::error_already_set& raised) {
  const std::string type = py::str(raised.type().attr("__name__"));
  const std::string message = py::str(raised.value());
  if (type == "BadInputError") return {TANDEM_BAD_INPUT, message};
  if (type == "UnsupportedError") return {TANDEM_UNSUPPORTED, message};
  if (raised.matches(PyExc_ImportError)) {
    const std::string python = py::str(py::module_::import("sys").attr("executable"));
    return {TANDEM_UNSUPPORTED, message + "; install the engine with `" + python +
                                    " -m pip install " MOTRIX_REQUIREMENT "`"};
  }
  return {raised.matches(PyExc_MemoryError) ? TANDEM_OUT_OF_MEMORY : TANDEM_FAILED,
          "MotrixSim: " + type + ": " + message};
}

}  // namespace

void start_python() {
  if (Py_IsInitialized() == 0) embed();
  sdk::call(+[](TandemError* error) {
    return guard(error, [] {
      const std::string folder = library_of(kPackage).parent_path();
      py::module_::import("sys").attr("path").attr("append")(folder);
      adapter();
    });
  });
}

py::module_ adapter() { return py::module_::import(kPackage); }

TandemStatus guard(TandemError* error, const std::function<void()>& body) noexcept {
  static const pid_t kFirstProcess = ::getpid();
  return sdk::guard(error, [&] {
    if (::getpid() != kFirstProcess) {
      throw sdk::Error(TANDEM_UNSUPPORTED,
                       "MotrixSim's threads do not survive a fork; start the process anew, as "
                       "multiprocessing's \"spawn\" does, or use another engine");
    }
    const py::gil_scoped_acquire gil;
    try {
      body();
    } catch (const py::error_already_set& raised) {
      throw translate(raised);
    }
  });
}

}  // namespace tandem::motrix
