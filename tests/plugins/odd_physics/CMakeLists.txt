tandem_add_plugin(odd_physics SOURCES plugin.cpp FOLDER ${TEST_PLUGINS}
                  PROVIDES physics:lanes physics:self_threading physics:bare physics:faulty
                           physics:abi_1_0)
target_compile_definitions(odd_physics PRIVATE MUJOCO_PLUGIN="$<TARGET_FILE:physics_mujoco>")
target_link_libraries(odd_physics PRIVATE ${CMAKE_DL_LIBS})
