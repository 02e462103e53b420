# The wheels have the CUDA runtime beside LibTorch. Otherwise it comes from a toolkit.
file(GLOB roots ${LibTorch_ROOT_DIR}/../nvidia/cu[0-9]* ${LibTorch_ROOT_DIR}/../nvidia/cuda_runtime)
list(APPEND roots $ENV{CUDA_HOME} /usr/local/cuda)
find_path(CUDA_INCLUDE_DIR cuda_runtime_api.h HINTS ${roots} PATH_SUFFIXES include REQUIRED)
find_path(CUDA_CRT_INCLUDE_DIR crt/host_config.h HINTS ${roots} PATH_SUFFIXES include REQUIRED)
find_library(CUDA_RUNTIME_LIBRARY NAMES libcudart.so.13 libcudart.so.12 cudart NAMES_PER_DIR
             HINTS ${roots} PATH_SUFFIXES lib lib64 REQUIRED)

tandem_add_plugin(accel_cuda SOURCES backend.cpp LIBTORCH cuda)
target_include_directories(accel_cuda SYSTEM PRIVATE ${CUDA_INCLUDE_DIR} ${CUDA_CRT_INCLUDE_DIR})
target_link_libraries(accel_cuda PRIVATE accel_common ${CUDA_RUNTIME_LIBRARY})
