# The examples once more, within this build, for the linters and for tests that alter them.
set(examples ${PROJECT_SOURCE_DIR}/examples)
set(folder ${PROJECT_BINARY_DIR}/example-plugins)
tandem_add_plugin(pendulum_physics SOURCES ${examples}/pendulum_physics/pendulum.c
                  PROVIDES physics:pendulum FOLDER ${folder})
target_link_libraries(pendulum_physics PRIVATE m)
tandem_add_plugin(reinforce_algorithm SOURCES ${examples}/reinforce_algorithm/reinforce.cpp
                  PROVIDES algorithm:reinforce FOLDER ${folder})
tandem_add_plugin(joint_target_reward SOURCES ${examples}/joint_target_reward/reward.cpp
                  MANIFEST ${examples}/joint_target_reward/plugin.json FOLDER ${folder})
add_library(train_from_c OBJECT ${examples}/embedding/train.c)
target_link_libraries(train_from_c PRIVATE Tandem::sdk)

if(EXISTS ${PROJECT_BINARY_DIR}/onnxruntime)
  list(APPEND CMAKE_PREFIX_PATH ${PROJECT_BINARY_DIR}/onnxruntime)
  add_subdirectory(${examples}/deploy deploy)
  # The robot's controller and its stand-in.
  find_package(CycloneDDS 0.10 QUIET CONFIG)
  find_program(IDLC idlc)
  if(CycloneDDS_FOUND AND IDLC)
    add_subdirectory(${PROJECT_SOURCE_DIR}/deploy controller)
    add_executable(deploy_tests ../deploy/messages_test.cpp)
    target_link_libraries(deploy_tests PRIVATE deploy_unitree GTest::gtest_main)
    gtest_discover_tests(deploy_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  endif()
endif()
