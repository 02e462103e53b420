# A GPU's archive has it too, since `eval` and `export` use the CPU.
tandem_add_plugin(accel_cpu SOURCES backend.cpp LIBTORCH COMPONENTS ${accelerators})
target_link_libraries(accel_cpu PRIVATE accel_common)
