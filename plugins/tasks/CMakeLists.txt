file(GLOB data RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     motions/* presets/*.json robots/*.xml tasks/*.json)
tandem_add_plugin(tasks
  SOURCES plugin.cpp terms/actions.cpp terms/commands.cpp terms/curricula.cpp terms/events.cpp
          terms/feet.cpp terms/formulas.cpp terms/frame.cpp terms/friction_check.cpp terms/gait.cpp terms/hand.cpp
          terms/joint_randomisation.cpp terms/motion.cpp terms/observations.cpp terms/privileged.cpp terms/randomisation.cpp terms/rewards.cpp terms/terminations.cpp
          terms/terrain.cpp
  DATA ${data})
set_target_properties(tasks PROPERTIES UNITY_BUILD ${CMAKE_UNITY_BUILD})
target_link_libraries(tasks PRIVATE formula)
