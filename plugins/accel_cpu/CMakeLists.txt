tandem_add_plugin(accel_cpu SOURCES backend.cpp)
target_link_libraries(accel_cpu PRIVATE accel_common)
