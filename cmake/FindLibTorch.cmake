# Finds LibTorch. Its own CMake package would demand a CUDA toolkit and link the vendor's libraries
# into everything.
#
# Defines LibTorch::cpu, which is device-generic; whichever of LibTorch::cuda, ::hip and ::xpu this
# build has; LibTorch_ROOT_DIR; LibTorch_VERSION; LibTorch_WHEEL_VERSION, if it is a wheel's; and
# LibTorch_RUNTIME, which names the exact build.
find_path(LibTorch_INCLUDE_DIR ATen/ATen.h)
find_library(LibTorch_CPU_LIBRARY torch_cpu)
find_library(LibTorch_C10_LIBRARY c10)
if(LibTorch_INCLUDE_DIR)
  cmake_path(GET LibTorch_INCLUDE_DIR PARENT_PATH LibTorch_ROOT_DIR)
  file(STRINGS ${LibTorch_INCLUDE_DIR}/torch/headeronly/version.h lines
       REGEX "#define TORCH_VERSION_(MAJOR|MINOR|PATCH)")
  string(REGEX MATCHALL "[0-9]+" parts "${lines}")
  list(JOIN parts . LibTorch_VERSION)

  # A wheel adds its vendor to the version, as in 2.11.0+cu130.
  set(build ${LibTorch_VERSION})
  if(EXISTS ${LibTorch_ROOT_DIR}/version.py)
    file(STRINGS ${LibTorch_ROOT_DIR}/version.py line REGEX "^__version__")
    string(REGEX MATCH "[0-9][^'\"]*" build "${line}")
    set(LibTorch_WHEEL_VERSION ${build})
  endif()
  set(LibTorch_RUNTIME libtorch-${build})
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_CPU_LIBRARY LibTorch_C10_LIBRARY LibTorch_INCLUDE_DIR
  VERSION_VAR LibTorch_VERSION)

if(LibTorch_FOUND AND NOT TARGET LibTorch::cpu)
  add_library(LibTorch::cpu SHARED IMPORTED)
  set_target_properties(LibTorch::cpu PROPERTIES
    IMPORTED_LOCATION ${LibTorch_CPU_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${LibTorch_INCLUDE_DIR}
    INTERFACE_LINK_LIBRARIES ${LibTorch_C10_LIBRARY}
    INTERFACE_COMPILE_DEFINITIONS AT_PER_OPERATOR_HEADERS)

  cmake_path(GET LibTorch_CPU_LIBRARY PARENT_PATH folder)
  foreach(vendor cuda hip xpu)
    if(NOT EXISTS ${folder}/libtorch_${vendor}.so)
      continue()
    endif()
    # Kernels register themselves when their library loads, so the linker must not drop it. It then
    # loads the vendor's libraries through its own rpath.
    add_library(LibTorch::${vendor} INTERFACE IMPORTED)
    target_link_libraries(LibTorch::${vendor} INTERFACE
      -Wl,--push-state,--no-as-needed ${folder}/libtorch_${vendor}.so -Wl,--pop-state
      ${folder}/libc10_${vendor}.so LibTorch::cpu)
  endforeach()
endif()
