// Compares an algorithm's updates on a device with the same updates on the CPU.
#pragma once

#include "pipeline/device.hpp"

namespace tandem::conformance {

// The calling thread is bound to the device. Throws if the two learners differ by more than the
// device's precision explains, and otherwise reports the difference.
std::string check_updates(const Catalog& catalog, const Device& device,
                          const std::string& algorithm);

}  // namespace tandem::conformance
