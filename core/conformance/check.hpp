// What the checks of a plugin share.
#pragma once

#include "host/error.hpp"

namespace tandem::conformance {

inline void expect(bool holds, const std::string& otherwise) {
  if (!holds) throw failure("{}", otherwise);
}

}  // namespace tandem::conformance
