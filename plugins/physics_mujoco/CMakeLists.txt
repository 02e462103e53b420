find_package(MuJoCo 3.12 REQUIRED)

tandem_add_plugin(physics_mujoco
  SOURCES batch.cpp errors.cpp model.cpp plugin.cpp readout.cpp variation.cpp)
target_link_libraries(physics_mujoco PRIVATE MuJoCo::mujoco)
tandem_bundle(MuJoCo::mujoco MuJoCo mujoco physics_mujoco)

if(APPLE)
  # The wheel's library calls itself part of a framework that the wheel does not have.
  cmake_path(GET MuJoCo_LIBRARY FILENAME name)
  cmake_path(GET MuJoCo_LIBRARY PARENT_PATH folder)
  set_property(TARGET physics_mujoco APPEND PROPERTY BUILD_RPATH ${folder})
  add_custom_command(TARGET physics_mujoco POST_BUILD
    COMMAND ${CMAKE_INSTALL_NAME_TOOL} -change @rpath/mujoco.framework/Versions/A/${name}
            @rpath/${name} $<TARGET_FILE:physics_mujoco>)
endif()
