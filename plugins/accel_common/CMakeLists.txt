# Every accelerator plugin links a copy, so that each is one library.
add_library(accel_common OBJECT device.cpp plugin.cpp stream.cpp)
set_target_properties(accel_common PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(accel_common PUBLIC .)
target_link_libraries(accel_common PUBLIC tandem_sdk LibTorch::cpu)
