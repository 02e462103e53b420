cmake_minimum_required(VERSION 3.22)
project(deploy LANGUAGES CXX)

include(../../deploy/libraries.cmake)
if(NOT TARGET deploy_scene)
  message(FATAL_ERROR "MuJoCo stands in for the robot; add its folder to CMAKE_PREFIX_PATH")
endif()

add_executable(deploy main.cpp)
target_link_libraries(deploy PRIVATE deploy_policy deploy_scene)
