cmake_minimum_required(VERSION 3.22)
project(TandemDeploy LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
find_package(CLI11 2.1 REQUIRED)
find_package(Threads REQUIRED)
include(libraries.cmake)
add_subdirectory(unitree)

add_executable(tandem-controller
  controller/compatibility.cpp controller/main.cpp controller/monitor.cpp controller/control_loop.cpp
  controller/state_machine.cpp)
target_link_libraries(tandem-controller PRIVATE deploy_policy deploy_unitree CLI11::CLI11 Threads::Threads)

if(TARGET deploy_scene)
  add_executable(tandem-stand-in stand_in/console.cpp stand_in/main.cpp stand_in/simulation.cpp)
  target_link_libraries(tandem-stand-in PRIVATE deploy_scene deploy_unitree CLI11::CLI11)
else()
  message(STATUS "MuJoCo is not in CMAKE_PREFIX_PATH, so tandem-stand-in is left out")
endif()
