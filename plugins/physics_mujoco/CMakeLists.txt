tandem_add_plugin(physics_mujoco SOURCES batch.cpp plugin.cpp readout.cpp variation.cpp)
tandem_use_mujoco(physics_mujoco)
