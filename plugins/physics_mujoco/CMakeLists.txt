find_package(MuJoCo 3.12 REQUIRED)

tandem_add_plugin(physics_mujoco
  SOURCES batch.cpp errors.cpp model.cpp plugin.cpp readout.cpp variation.cpp)
target_link_libraries(physics_mujoco PRIVATE MuJoCo::mujoco)
