cmake_minimum_required(VERSION 3.22)
project(Tandem VERSION 0.1.0 LANGUAGES C CXX)

option(TANDEM_WITH_TORCH "Build the plugins that need LibTorch" ON)
option(TANDEM_WITH_PYTHON "Build the plugin that embeds Python, if Python allows that" ON)
set(TANDEM_ACCELERATOR auto CACHE STRING
    "The GPU plugin to build: cuda, rocm, xpu, mps, none, or auto for the one that LibTorch has")
set(TANDEM_WHEELS ${PROJECT_SOURCE_DIR}/.venv CACHE PATH "The environment with torch and MuJoCo")
option(TANDEM_BUNDLE_LIBRARIES "Install copies of oneTBB, fmt, Highway and MuJoCo" ON)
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
file(STRINGS core/include/tandem/abi/plugin.h abi_lines REGEX "#define TANDEM_ABI_M")
string(REGEX REPLACE ".*MAJOR ([0-9]+).*MINOR ([0-9]+)" "\\1.\\2" TANDEM_ABI "${abi_lines}")
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where libraries are installed, within the prefix")
set(TANDEM_INSTALL_LIBDIR ${CMAKE_INSTALL_LIBDIR})
set(TANDEM_PLUGIN_OUTPUT_DIR ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tandem/plugins)
include(Bundling)
include(TandemPlugin)

# MuJoCo and LibTorch come from the wheels, unless CMAKE_PREFIX_PATH has them first.
file(GLOB wheels ${TANDEM_WHEELS}/lib/python*/site-packages/mujoco
                 ${TANDEM_WHEELS}/lib/python*/site-packages/torch)
if(SKBUILD)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "from importlib.util import find_spec
print(*(find_spec(name).submodule_search_locations[0] for name in ('mujoco', 'torch')), sep=';')"
    OUTPUT_VARIABLE wheels OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()
list(APPEND CMAKE_PREFIX_PATH ${wheels})

# The program and its plugins, without the tests.
add_custom_target(product)

add_subdirectory(core)
find_package(MuJoCo 3.12 REQUIRED)
add_subdirectory(plugins/mujoco_common)
add_subdirectory(plugins/physics_mujoco)
add_subdirectory(plugins/physics_simd)
add_subdirectory(plugins/tasks)
if(TANDEM_WITH_PYTHON)
  add_subdirectory(plugins/physics_motrix)
endif()
if(TANDEM_WITH_TORCH)
  find_package(LibTorch 2.11 REQUIRED)
  include(ChooseAccelerator)
  set(accelerators accel_cpu accel_${accelerator})
  list(REMOVE_ITEM accelerators accel_none)
  foreach(folder IN ITEMS accel_common ${accelerators} algos)
    add_subdirectory(plugins/${folder})
  endforeach()
endif()
get_property(plugins GLOBAL PROPERTY TANDEM_PLUGINS)
add_dependencies(product tandem ${plugins})
add_subdirectory(python)
include(Packages)

if(TANDEM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
