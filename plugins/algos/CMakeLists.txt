find_package(hwy REQUIRED)

# A library apart from the plugin, so that tests reach its parts.
add_library(algos_parts STATIC
  on_policy/appo.cpp
  cpu/cpu_layers.cpp
  cpu/cpu_mlp.cpp
  cpu/dense_kernel.cpp
  acting/device_network.cpp
  off_policy/fastsac.cpp
  off_policy/fasttd3.cpp
  off_policy/flashsac.cpp
  acting/frozen_network.cpp
  common/graphs.cpp
  nn/layers.cpp
  nn/mlp.cpp
  cpu/norm_kernels.cpp
  common/normalizers.cpp
  off_policy/off_policy_learner.cpp
  off_policy/off_policy_math.cpp
  off_policy/off_policy_settings.cpp
  on_policy/on_policy_learner.cpp
  on_policy/on_policy_math.cpp
  on_policy/on_policy_settings.cpp
  acting/onnx_writer.cpp
  common/parameters.cpp
  acting/policies.cpp
  on_policy/ppo.cpp
  nn/residual_network.cpp
  common/tensors.cpp)
# Highway includes these again for each instruction set.
set_source_files_properties(cpu/dense_kernel.cpp cpu/norm_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(algos_parts PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(algos_parts PUBLIC .)
target_link_libraries(algos_parts PUBLIC tandem_sdk LibTorch::cpu PRIVATE hwy::hwy)

tandem_add_plugin(algos SOURCES plugin.cpp LIBTORCH COMPONENTS ${accelerators})
tandem_bundle(hwy::hwy Highway libhwy-dev ${accelerators})
target_link_libraries(algos PRIVATE algos_parts)
