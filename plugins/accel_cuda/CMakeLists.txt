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

list(APPEND roots ${LibTorch_ROOT_DIR}/../nvidia/nccl)
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${roots} PATH_SUFFIXES include)
find_library(NCCL_LIBRARY NAMES libnccl.so.2 nccl NAMES_PER_DIR HINTS ${roots} PATH_SUFFIXES lib lib64)
if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
  target_compile_definitions(accel_cuda PRIVATE TANDEM_HAS_NCCL)
  target_include_directories(accel_cuda SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(accel_cuda PRIVATE ${NCCL_LIBRARY})
else()
  message(STATUS "NCCL was not found, so sums between GPUs will pass through the host")
endif()
