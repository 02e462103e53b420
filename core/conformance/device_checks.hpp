// Checks an accelerator's memory, streams, events and graphs against the contract of accelerator.h.
#pragma once

#include <functional>

#include "pipeline/device.hpp"

namespace tandem::conformance {

struct DeviceCheck {
  std::string name;
  // The calling thread is bound to the device. It throws if the device fails, and otherwise gives a
  // remark, which may be empty.
  std::function<std::string(const Device&)> run;
};

std::string check_description(const Device& device);
std::vector<DeviceCheck> device_checks();

}  // namespace tandem::conformance
