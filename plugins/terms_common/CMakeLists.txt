# What the plugins of terms share. Each links a copy.
add_library(terms_common STATIC block_tops.cpp frame_images.cpp geometry.cpp ground.cpp host.cpp)
set_target_properties(terms_common PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(terms_common PUBLIC .)
target_link_libraries(terms_common PUBLIC tandem_sdk)
