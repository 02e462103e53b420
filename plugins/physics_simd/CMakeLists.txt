find_package(hwy REQUIRED)

# A separate library, so that tests can link the internals.
add_library(simd_parts STATIC
  actuators.cpp batch.cpp constants.cpp coordinates.cpp equalities.cpp mechanism.cpp pairs.cpp
  shapes.cpp stepper.cpp support.cpp
  convex/collider.cpp convex/epa.cpp convex/gjk.cpp convex/hull.cpp convex/polygon.cpp
  convex/ridges.cpp convex/solid.cpp)
set_target_properties(simd_parts PROPERTIES CXX_VISIBILITY_PRESET hidden)
# Designated initialisers leave the other members zero on purpose.
target_compile_options(simd_parts PRIVATE -Wno-missing-field-initializers)
target_include_directories(simd_parts PUBLIC .)
target_link_libraries(simd_parts PUBLIC mujoco_common hwy::hwy)

# Highway includes this again for each instruction set. Unoptimised, it is too slow even for tests.
# With sanitizers it takes nine minutes to compile; the stages' tests run the same code under them.
# GCC keeps a struct of more than a few vectors in memory unless told otherwise.
set(options -O2 -fno-sanitize=all -ffp-contract=fast -fno-signed-zeros
    $<$<CXX_COMPILER_ID:GNU>:--param=sra-max-scalarization-size-Ospeed=4096>)
set_source_files_properties(stepper.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "${options}")

tandem_add_plugin(physics_simd SOURCES plugin.cpp)
target_link_libraries(physics_simd PRIVATE simd_parts)
tandem_use_mujoco(physics_simd)
tandem_bundle(hwy::hwy Highway libhwy-dev physics_simd)
