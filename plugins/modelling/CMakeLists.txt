tandem_add_plugin(modelling SOURCES blocks.cpp edit.cpp plugin.cpp standalone.cpp terrain.cpp)
set_target_properties(modelling PROPERTIES UNITY_BUILD ${CMAKE_UNITY_BUILD})
tandem_use_mujoco(modelling)
