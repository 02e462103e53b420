find_package(hwy REQUIRED)

# A library apart from the plugin, so that tests reach its parts.
add_library(algos_parts STATIC
  appo.cpp
  cpu_layers.cpp
  cpu_mlp.cpp
  dense_kernel.cpp
  device_network.cpp
  fastsac.cpp
  fasttd3.cpp
  flashsac.cpp
  frozen_network.cpp
  graphs.cpp
  layers.cpp
  mlp.cpp
  norm_kernels.cpp
  normalizers.cpp
  off_policy_learner.cpp
  off_policy_math.cpp
  off_policy_settings.cpp
  on_policy_learner.cpp
  on_policy_math.cpp
  on_policy_settings.cpp
  onnx_writer.cpp
  parameters.cpp
  policies.cpp
  ppo.cpp
  residual_network.cpp
  tensors.cpp)
# Highway includes these again for each instruction set.
set_source_files_properties(dense_kernel.cpp norm_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(algos_parts PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(algos_parts PUBLIC .)
target_link_libraries(algos_parts PUBLIC tandem_sdk LibTorch::cpu PRIVATE hwy::hwy)

tandem_add_plugin(algos SOURCES plugin.cpp LIBTORCH COMPONENTS ${accelerators})
tandem_bundle(hwy::hwy Highway libhwy-dev ${accelerators})
target_link_libraries(algos PRIVATE algos_parts)
