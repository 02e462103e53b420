// Helpers shared by the conformance checks.
#pragma once

#include "host/error.hpp"

namespace tandem::conformance {

// The status of a check that does not apply. It never crosses the ABI.
inline constexpr TandemStatus kSkipped = -1;

inline Error not_offered() { return {kSkipped, "not offered"}; }

// What `make` returns. A plugin that answers TANDEM_UNSUPPORTED skips the check.
template <typename Make>
auto skip_if_unsupported(const Make& make) {
  try {
    return make();
  } catch (const Error& refusal) {
    if (refusal.status() != TANDEM_UNSUPPORTED) throw;
    throw Error(kSkipped, refusal.what());
  }
}

inline void expect(bool holds, const std::string& otherwise) {
  if (!holds) throw failure("{}", otherwise);
}

}  // namespace tandem::conformance
