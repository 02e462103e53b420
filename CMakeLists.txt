cmake_minimum_required(VERSION 3.22)
project(Tandem VERSION 0.1.0 LANGUAGES C CXX)

option(TANDEM_WITH_TORCH "Build the plugins that need LibTorch" ON)
option(TANDEM_WITH_PYTHON "Build the plugin that embeds Python, if Python allows that" ON)
set(TANDEM_ACCELERATOR auto CACHE STRING
    "The GPU plugin to build: cuda, rocm, xpu, mps, none, or auto for the one that LibTorch has")
set(TANDEM_WHEELS ${PROJECT_SOURCE_DIR}/.venv CACHE PATH "The environment with torch and MuJoCo")
option(TANDEM_BUILD_TESTS "Build the tests" ON)
option(TANDEM_TEST_RACES "Run the pipeline's tests under ThreadSanitizer" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Parsing the same large headers for every small file would take most of a build, and of clang-tidy.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several source files as one")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wpedantic)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(TandemPlugin)

# MuJoCo and LibTorch come from the wheels, unless CMAKE_PREFIX_PATH has them first.
file(GLOB wheels ${TANDEM_WHEELS}/lib/python*/site-packages/mujoco
                 ${TANDEM_WHEELS}/lib/python*/site-packages/torch)
list(APPEND CMAKE_PREFIX_PATH ${wheels})

# The program and its plugins, without the tests.
add_custom_target(product)

add_subdirectory(core)
add_subdirectory(plugins/physics_mujoco)
add_subdirectory(plugins/tasks)
if(TANDEM_WITH_PYTHON)
  add_subdirectory(plugins/physics_motrix)
endif()
if(TANDEM_WITH_TORCH)
  find_package(LibTorch 2.11 REQUIRED)
  include(ChooseAccelerator)
  add_subdirectory(plugins/accel_common)
  add_subdirectory(plugins/accel_cpu)
  if(NOT accelerator STREQUAL none)
    add_subdirectory(plugins/accel_${accelerator})
  endif()
  add_subdirectory(plugins/algos)
endif()
get_property(plugins GLOBAL PROPERTY TANDEM_PLUGINS)
add_dependencies(product tandem ${plugins})

if(TANDEM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
