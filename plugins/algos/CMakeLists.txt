find_package(Boost 1.74 REQUIRED CONFIG)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

# A library apart from the plugin, so that tests reach its parts. Networks and extensions register
# themselves, so every object must be linked.
add_library(algos_parts OBJECT
  acting/frozen_network.cpp
  acting/onnx_graph.cpp
  acting/ops.cpp
  acting/policies.cpp
  common/adam.cpp
  common/equivariance.cpp
  common/graphs.cpp
  common/normalizers.cpp
  common/orthogonalize.cpp
  common/parameters.cpp
  common/tensors.cpp
  common/warm_start.cpp
  cpu/block_kernels.cpp
  cpu/cpu_work.cpp
  cpu/dense_kernel.cpp
  cpu/fused_mlp.cpp
  cpu/fused_passes.cpp
  cpu/fused_residual.cpp
  cpu/norm_kernels.cpp
  cpu/update_kernels.cpp
  nn/conv.cpp
  nn/encoder.cpp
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
  off_policy/fused_critics.cpp
  off_policy/mlp_learner.cpp
  off_policy/off_policy_learner.cpp
  off_policy/off_policy_math.cpp
  off_policy/off_policy_settings.cpp
  on_policy/amp.cpp
  on_policy/appo.cpp
  on_policy/auxiliary_math.cpp
  on_policy/distillation.cpp
  on_policy/fused_update.cpp
  on_policy/gaussian_actor.cpp
  on_policy/him.cpp
  on_policy/hora.cpp
  on_policy/minibatches.cpp
  on_policy/mirror_loss.cpp
  on_policy/on_policy_learner.cpp
  on_policy/on_policy_math.cpp
  on_policy/on_policy_settings.cpp
  on_policy/ppo.cpp
  on_policy/rnd.cpp)
# Highway includes these again for each instruction set.
set_source_files_properties(cpu/block_kernels.cpp cpu/dense_kernel.cpp cpu/norm_kernels.cpp
                            cpu/update_kernels.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(algos_parts PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(algos_parts PUBLIC .)
target_link_libraries(algos_parts PUBLIC tandem_sdk LibTorch::cpu PRIVATE Boost::headers hwy::hwy TBB::tbb)

tandem_add_plugin(algos SOURCES plugin.cpp LIBTORCH COMPONENTS ${accelerators})
tandem_bundle(hwy::hwy Highway libhwy-dev ${accelerators})
target_link_libraries(algos PRIVATE algos_parts)
