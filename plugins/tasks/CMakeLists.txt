tandem_add_plugin(tasks
  SOURCES plugin.cpp terms/actions.cpp terms/commands.cpp terms/curricula.cpp terms/events.cpp
          terms/feet.cpp terms/formulas.cpp terms/frame.cpp terms/friction_check.cpp terms/gait.cpp terms/hand.cpp
          terms/joint_randomisation.cpp terms/motion.cpp terms/observations.cpp terms/randomisation.cpp terms/rewards.cpp terms/terminations.cpp
          terms/terrain.cpp
  DATA motions/g1_step_and_reach.csv presets/hardware.json presets/hardware_biped.json
       robots/allegro.xml robots/cartpole.xml robots/g1.xml robots/go2.xml
       tasks/allegro_inhand.json tasks/cartpole_swingup.json tasks/g1_motion_tracking.json tasks/g1_walk_flat.json
       tasks/go2_joystick_flat.json tasks/go2_joystick_rough.json)
set_target_properties(tasks PROPERTIES UNITY_BUILD ${CMAKE_UNITY_BUILD})
target_link_libraries(tasks PRIVATE formula)
