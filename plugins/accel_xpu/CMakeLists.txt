# The wheels put SYCL in their environment's prefix. Otherwise it comes from oneAPI.
set(roots ${LibTorch_ROOT_DIR}/../../../.. $ENV{CMPLR_ROOT})
find_path(SYCL_INCLUDE_DIR sycl/sycl.hpp HINTS ${roots} PATH_SUFFIXES include REQUIRED)
find_library(SYCL_LIBRARY sycl HINTS ${roots} PATH_SUFFIXES lib REQUIRED)

tandem_add_plugin(accel_xpu SOURCES backend.cpp LIBTORCH xpu)
# No kernel is compiled here, so any C++ compiler serves.
target_compile_definitions(accel_xpu PRIVATE SYCL_DISABLE_FSYCL_SYCLHPP_WARNING)
target_include_directories(accel_xpu SYSTEM PRIVATE ${SYCL_INCLUDE_DIR})
target_link_libraries(accel_xpu PRIVATE accel_common ${SYCL_LIBRARY})
