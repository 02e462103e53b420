// The package tandem_embedded, and what this plugin builds on it.
#pragma once

#include <functional>

#include "embedding.hpp"
#include "tandem/abi/actor.h"
#include "tandem/abi/viewer.h"
#include "tandem/sdk/term.hpp"

namespace tandem::python {

// Runs `body` on any thread, holding the GIL. Python's exceptions become sdk::Error.
void with_gil(const std::function<void()>& body);
// The caller holds the GIL.
py::module_ adapter(const char* module);

// An object that any thread may copy or drop without the GIL.
std::shared_ptr<py::object> share(py::object object);

// A NumPy view of the range's rows.
template <class Element>
py::object rows_of(const Element* data, TandemRange range, ptrdiff_t width) {
  const char* dtype = std::is_integral_v<Element> ? "int32"
                      : sizeof(Element) == 4      ? "float32"
                                                  : "float64";
  return view(data + range.first * width, dtype, sizeof(Element) * range.count * width)
      .attr("reshape")(range.count, width);
}

sdk::Term python_term(const sdk::Setup& setup);
extern const TandemActorApi kActorApi;
extern const TandemViewerApi kViewerApi;

}  // namespace tandem::python
