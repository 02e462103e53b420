cmake_minimum_required(VERSION 3.22)
project(embedding LANGUAGES C)
set(CMAKE_C_STANDARD 99)

find_package(Tandem REQUIRED)
add_executable(train_from_c train.c)
target_link_libraries(train_from_c PRIVATE Tandem::tandem)
