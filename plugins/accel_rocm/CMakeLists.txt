# The wheel has the HIP runtime, but its headers come from a ROCm installation.
set(roots $ENV{ROCM_PATH} /opt/rocm)
find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ${roots} PATH_SUFFIXES include)
if(NOT HIP_INCLUDE_DIR)
  message(FATAL_ERROR "HIP's headers were not found. Install the hip-dev package of the ROCm "
                      "release that ${LibTorch_RUNTIME} is for, or set ROCM_PATH.")
endif()
find_library(HIP_RUNTIME_LIBRARY amdhip64 HINTS ${LibTorch_ROOT_DIR} ${roots} PATH_SUFFIXES lib
             REQUIRED)

tandem_add_plugin(accel_rocm SOURCES backend.cpp LIBTORCH hip)
target_compile_definitions(accel_rocm PRIVATE USE_ROCM __HIP_PLATFORM_AMD__)
target_include_directories(accel_rocm SYSTEM PRIVATE ${HIP_INCLUDE_DIR})
target_link_libraries(accel_rocm PRIVATE accel_common ${HIP_RUNTIME_LIBRARY})
