# Sets `accelerator` to the GPU plugin that TANDEM_ACCELERATOR means for the LibTorch that was found.
if(TARGET LibTorch::cuda)
  set(accelerator cuda)
elseif(TARGET LibTorch::hip)
  set(accelerator rocm)
elseif(TARGET LibTorch::xpu)
  set(accelerator xpu)
elseif(APPLE)
  set(accelerator mps)
else()
  set(accelerator none)
endif()

if(TANDEM_ACCELERATOR STREQUAL none)
  set(accelerator none)
elseif(NOT TANDEM_ACCELERATOR MATCHES "^(auto|${accelerator})$")
  message(FATAL_ERROR "TANDEM_ACCELERATOR is ${TANDEM_ACCELERATOR}, but ${LibTorch_RUNTIME} in "
                      "${LibTorch_ROOT_DIR} serves ${accelerator}. docs/devices.md says how to set "
                      "up each vendor's LibTorch.")
endif()
