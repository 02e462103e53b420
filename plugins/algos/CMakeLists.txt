find_package(hwy REQUIRED)

# A library apart from the plugin, so that tests reach its parts. Networks and extensions register
# themselves, so every object must be linked.
add_library(algos_parts OBJECT
  acting/frozen_network.cpp
  acting/onnx_graph.cpp
  acting/ops.cpp
  acting/policies.cpp
  common/graphs.cpp
  common/normalizers.cpp
  common/parameters.cpp
  common/tensors.cpp
  common/warm_start.cpp
  cpu/cpu_layers.cpp
  cpu/cpu_mlp.cpp
  cpu/dense_kernel.cpp
  cpu/norm_kernels.cpp
  nn/layers.cpp
  nn/mlp.cpp
  nn/model.cpp
  nn/network.cpp
  nn/network_types.cpp
  nn/recurrent.cpp
  nn/residual_network.cpp
  off_policy/fastsac.cpp
  off_policy/fasttd3.cpp
  off_policy/flashsac.cpp
  off_policy/off_policy_learner.cpp
  off_policy/off_policy_math.cpp
  off_policy/off_policy_settings.cpp
  on_policy/appo.cpp
  on_policy/distillation.cpp
  on_policy/gaussian_actor.cpp
  on_policy/minibatches.cpp
  on_policy/mirror_loss.cpp
  on_policy/on_policy_learner.cpp
  on_policy/on_policy_math.cpp
  on_policy/on_policy_settings.cpp
  on_policy/ppo.cpp)
# Highway includes these again for each instruction set.
set_source_files_properties(cpu/dense_kernel.cpp cpu/norm_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(algos_parts PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(algos_parts PUBLIC .)
target_link_libraries(algos_parts PUBLIC tandem_sdk LibTorch::cpu PRIVATE hwy::hwy)

tandem_add_plugin(algos SOURCES plugin.cpp LIBTORCH COMPONENTS ${accelerators})
tandem_bundle(hwy::hwy Highway libhwy-dev ${accelerators})
target_link_libraries(algos PRIVATE algos_parts)
