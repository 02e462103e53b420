find_package(hwy REQUIRED)

# A library apart from the plugin, so that tests reach its parts.
add_library(algos_parts STATIC
  dense_kernel.cpp gaussian_policy.cpp network.cpp onnx_writer.cpp ppo.cpp ppo_math.cpp
  ppo_settings.cpp tensors.cpp)
set_target_properties(algos_parts PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(algos_parts PUBLIC .)
target_link_libraries(algos_parts PUBLIC tandem_sdk LibTorch::cpu PRIVATE hwy::hwy)

tandem_add_plugin(algos SOURCES plugin.cpp)
target_link_libraries(algos PRIVATE algos_parts)
