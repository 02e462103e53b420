# Every plugin that has MuJoCo compile its models links a copy, so that each is one library.
add_library(mujoco_common STATIC errors.cpp model.cpp model_geometry.cpp model_sensors.cpp parameters.cpp spec.cpp)
set_target_properties(mujoco_common PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(mujoco_common PUBLIC .)
target_link_libraries(mujoco_common PUBLIC tandem_sdk MuJoCo::mujoco)

# tandem_use_mujoco(PLUGIN [COMPONENT name]). The install component defaults to the plugin's name.
function(tandem_use_mujoco plugin)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" COMPONENT "")
  if(NOT arg_COMPONENT)
    set(arg_COMPONENT ${plugin})
  endif()
  target_link_libraries(${plugin} PRIVATE mujoco_common)
  tandem_bundle(MuJoCo::mujoco MuJoCo mujoco ${arg_COMPONENT})
  if(APPLE)
    # The wheel's library calls itself part of a framework that the wheel does not have.
    cmake_path(GET MuJoCo_LIBRARY FILENAME name)
    cmake_path(GET MuJoCo_LIBRARY PARENT_PATH folder)
    set_property(TARGET ${plugin} APPEND PROPERTY BUILD_RPATH ${folder})
    add_custom_command(TARGET ${plugin} POST_BUILD
      COMMAND ${CMAKE_INSTALL_NAME_TOOL} -change @rpath/mujoco.framework/Versions/A/${name}
              @rpath/${name} $<TARGET_FILE:${plugin}>)
  endif()
endfunction()
