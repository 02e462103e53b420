#include "interpreter.hpp"

#include <unistd.h>

namespace tandem::motrix {
namespace {

constexpr const char* kPackage = "tandem_motrix";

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
  python::start_interpreter();
  sdk::call(+[](TandemError* error) { return guard(error, adapter); });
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
