#include "adapter.hpp"

namespace tandem::python {

void with_gil(const std::function<void()>& body) {
  const py::gil_scoped_acquire gil;
  try {
    body();
  } catch (const py::error_already_set& raised) {
    const std::string type = py::str(raised.type().attr("__name__"));
    const std::string message = py::str(raised.value());
    if (type == "BadInputError") throw sdk::Error(TANDEM_BAD_INPUT, message);
    if (!raised.matches(PyExc_ImportError)) throw sdk::Error(TANDEM_FAILED, type + ": " + message);
    const std::string python = py::str(py::module_::import("sys").attr("executable"));
    throw sdk::Error(TANDEM_UNSUPPORTED,
                     message + "; install it with `" + python + " -m pip install`");
  }
}

py::module_ adapter(const char* module) {
  return py::module_::import((std::string("tandem_embedded.") + module).c_str());
}

std::shared_ptr<py::object> share(py::object object) {
  return {new py::object(std::move(object)), [](py::object* shared) {
            const py::gil_scoped_acquire gil;
            delete shared;
          }};
}

}  // namespace tandem::python
