tandem_add_plugin(physics_mujoco SOURCES batch.cpp model_patcher.cpp plugin.cpp readout.cpp)
tandem_use_mujoco(physics_mujoco)
