# Metal is inside LibTorch's generic library, whose install name the build's rpath resolves.
if(APPLE)
  tandem_add_plugin(accel_mps SOURCES backend.cpp LIBTORCH)
else()
  # It needs no Apple header, so the tests build it everywhere.
  tandem_add_plugin(accel_mps SOURCES backend.cpp LIBTORCH
                    FOLDER ${PROJECT_BINARY_DIR}/foreign-plugins)
endif()
target_link_libraries(accel_mps PRIVATE accel_common)
