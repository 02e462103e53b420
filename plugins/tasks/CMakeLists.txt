find_package(Boost 1.74 REQUIRED CONFIG)
find_package(ZLIB REQUIRED)

tandem_add_plugin(tasks
  SOURCES actions.cpp arrays.cpp commands.cpp compiled.cpp csv_table.cpp curricula.cpp events.cpp
          frame.cpp friction_check.cpp gait.cpp grasps.cpp ground.cpp hand.cpp motion.cpp
          motion_checks.cpp motion_clips.cpp motion_command.cpp motion_csv.cpp motion_file.cpp
          motion_npz.cpp observations.cpp plugin.cpp posed_robot.cpp randomisation.cpp rewards.cpp
          terminations.cpp terrain.cpp
  DATA motions/g1_step_and_reach.csv robots/allegro.xml robots/g1.xml robots/go2.xml
       tasks/allegro_inhand.json tasks/g1_motion_tracking.json tasks/g1_walk_flat.json
       tasks/go2_joystick_flat.json tasks/go2_joystick_rough.json)
set_target_properties(tasks PROPERTIES UNITY_BUILD ${CMAKE_UNITY_BUILD})
target_link_libraries(tasks PRIVATE Boost::headers ZLIB::ZLIB)
tandem_use_mujoco(tasks)
