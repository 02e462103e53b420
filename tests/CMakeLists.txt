find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
include(GoogleTest)

set(TEST_PLUGINS ${PROJECT_BINARY_DIR}/test-plugins)
# Test code runs for moments, so it is built for compile time.
add_compile_options(-O0)
# C99 has no unnamed parameters.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wno-unused-parameter>)
add_subdirectory(plugins/delayed_device)
add_subdirectory(plugins/faulty_terms)
add_subdirectory(plugins/faulty_tools)
add_subdirectory(plugins/linear_learner)
add_subdirectory(plugins/odd_physics)
add_subdirectory(plugins/probe_terms)
add_subdirectory(plugins/staged_device)
add_subdirectory(examples)

add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE .)
target_link_libraries(test_support INTERFACE libtandem GTest::gmock GTest::gtest_main)
target_compile_definitions(test_support INTERFACE
  TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
  TEST_PLUGINS="${TEST_PLUGINS}"
  GO2_MODEL="${PROJECT_SOURCE_DIR}/plugins/tasks/robots/go2.xml")

function(add_suite name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} product delayed_device linear_learner odd_physics staged_device)
  # The tests of Ranks need mpirun, so tests/cli starts them.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       TEST_FILTER -Ranks.*)
endfunction()

add_suite(host_tests
  host/api_test.cpp
  host/checkpoint_test.cpp
  host/config_test.cpp
  host/conformance_test.cpp
  host/env_test.cpp
  host/formula_test.cpp
  host/machine_test.cpp
  host/mirror_test.cpp
  host/plugins_test.cpp
  host/terms_test.cpp
  host/training_test.cpp)
target_link_libraries(host_tests PRIVATE formula)

add_suite(pipeline_tests
  pipeline/handover_test.cpp pipeline/replay_test.cpp pipeline/schedules_test.cpp
  pipeline/shares_test.cpp)
if(TANDEM_TEST_RACES)
  # Instrumented copies of what runs on two threads. In the program, they take the place of
  # libtandem's own, which saves building all of it once more.
  get_target_property(threaded libtandem SOURCES)
  list(FILTER threaded INCLUDE REGEX "^pipeline/")
  list(TRANSFORM threaded PREPEND ${PROJECT_SOURCE_DIR}/core/)
  add_library(pipeline_for_races OBJECT ${threaded})
  set_target_properties(pipeline_for_races PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(pipeline_for_races PUBLIC -fsanitize=thread -g1)
  target_link_options(pipeline_for_races PUBLIC -fsanitize=thread)
  target_link_libraries(pipeline_for_races PUBLIC libtandem)
  target_link_libraries(pipeline_tests PRIVATE pipeline_for_races)
endif()

add_suite(physics_tests
  physics/convex_test.cpp physics/mujoco_test.cpp physics/simd_features_test.cpp
  physics/simd_shapes_test.cpp physics/simd_stages_test.cpp physics/simd_test.cpp)
target_link_libraries(physics_tests PRIVATE simd_parts)
set_source_files_properties(physics/simd_stages_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(TANDEM_WITH_TORCH)
  add_suite(algos_tests
    algos/auxiliary_test.cpp
    algos/extending_test.cpp algos/fused_test.cpp algos/memory_test.cpp algos/networks_test.cpp
    algos/off_policy_test.cpp algos/on_policy_test.cpp algos/ranks_test.cpp)
  find_package(hwy REQUIRED)
  target_link_libraries(algos_tests PRIVATE algos_parts hwy::hwy)
  add_subdirectory(plugins/simulated_gpu)
  if(NOT APPLE)
    add_subdirectory(${PROJECT_SOURCE_DIR}/plugins/accel_mps accel_mps)
  endif()
endif()
