tandem_add_plugin(accel_cpu SOURCES plugin.cpp)
target_link_libraries(accel_cpu PRIVATE LibTorch::cpu)
