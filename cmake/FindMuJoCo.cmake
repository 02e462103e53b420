# Finds MuJoCo in an installed prefix or in its wheel, which has no CMake package and only a
# versioned library. Defines MuJoCo::mujoco and MuJoCo_VERSION.
find_path(MuJoCo_INCLUDE_DIR mujoco/mujoco.h)
if(NOT EXISTS "${MuJoCo_LIBRARY}")
  unset(MuJoCo_LIBRARY CACHE)  # an upgrade renames the file
endif()
if(MuJoCo_INCLUDE_DIR)
  cmake_path(GET MuJoCo_INCLUDE_DIR PARENT_PATH root)
  file(GLOB versioned RELATIVE ${root} ${root}/libmujoco.*)
  find_library(MuJoCo_LIBRARY NAMES ${versioned} mujoco HINTS ${root} ${root}/lib)
  file(STRINGS ${MuJoCo_INCLUDE_DIR}/mujoco/mujoco.h line REGEX "#define mjVERSION_HEADER")
  string(REGEX MATCH "[0-9]+" number "${line}")
  math(EXPR major "${number} / 1000000")
  math(EXPR minor "${number} / 1000 % 1000")
  math(EXPR patch "${number} % 1000")
  set(MuJoCo_VERSION ${major}.${minor}.${patch})
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(MuJoCo
  REQUIRED_VARS MuJoCo_LIBRARY MuJoCo_INCLUDE_DIR VERSION_VAR MuJoCo_VERSION)

if(MuJoCo_FOUND AND NOT TARGET MuJoCo::mujoco)
  add_library(MuJoCo::mujoco SHARED IMPORTED)
  set_target_properties(MuJoCo::mujoco PROPERTIES
    IMPORTED_LOCATION ${MuJoCo_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${MuJoCo_INCLUDE_DIR})
  # Seeing this macro, MuJoCo's headers assume that its library was built with the sanitizer too.
  target_compile_options(MuJoCo::mujoco INTERFACE -U__SANITIZE_ADDRESS__)
endif()
