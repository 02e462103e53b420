cmake_minimum_required(VERSION 3.22)
project(deploy LANGUAGES CXX)

find_package(nlohmann_json 3.10 REQUIRED)
find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)
find_library(ONNXRUNTIME_LIBRARY onnxruntime REQUIRED)
# MuJoCo stands in for the robot. Its wheel's folder will do as a prefix.
find_path(MUJOCO_HEADERS mujoco/mujoco.h REQUIRED)
file(GLOB in_wheel ${MUJOCO_HEADERS}/../libmujoco.*)
list(TRANSFORM in_wheel REPLACE ".*/" "")
find_library(MUJOCO_LIBRARY NAMES mujoco ${in_wheel} HINTS ${MUJOCO_HEADERS}/.. REQUIRED)

add_executable(deploy main.cpp)
if(NOT APPLE)
  # conda-forge's ONNX Runtime needs the newer C++ library that lies beside it.
  target_link_options(deploy PRIVATE LINKER:--allow-shlib-undefined)
endif()
target_compile_features(deploy PRIVATE cxx_std_20)
target_include_directories(deploy SYSTEM PRIVATE ${ONNXRUNTIME_HEADERS} ${MUJOCO_HEADERS})
target_link_libraries(deploy PRIVATE nlohmann_json::nlohmann_json ${ONNXRUNTIME_LIBRARY} ${MUJOCO_LIBRARY})
