cmake_minimum_required(VERSION 3.22)
project(pendulum_physics VERSION 1.0.0 LANGUAGES C)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)

find_package(Tandem REQUIRED)
tandem_add_plugin(pendulum_physics SOURCES pendulum.c PROVIDES physics:pendulum)
target_link_libraries(pendulum_physics PRIVATE m)
