find_package(Boost 1.74 REQUIRED CONFIG)
find_package(ZLIB REQUIRED)

tandem_add_plugin(tasks
  SOURCES plugin.cpp io/arrays.cpp io/csv_table.cpp io/motion_csv.cpp io/motion_file.cpp
          io/motion_npz.cpp terms/actions.cpp terms/commands.cpp terms/compiled.cpp
          terms/curricula.cpp terms/events.cpp terms/frame.cpp terms/friction_check.cpp
          terms/gait.cpp terms/grasps.cpp terms/ground.cpp terms/hand.cpp terms/motion.cpp
          terms/motion_checks.cpp terms/motion_clips.cpp terms/motion_command.cpp
          terms/observations.cpp terms/posed_robot.cpp terms/randomisation.cpp terms/rewards.cpp
          terms/terminations.cpp terms/terrain.cpp
  DATA motions/g1_step_and_reach.csv robots/allegro.xml robots/g1.xml robots/go2.xml
       tasks/allegro_inhand.json tasks/g1_motion_tracking.json tasks/g1_walk_flat.json
       tasks/go2_joystick_flat.json tasks/go2_joystick_rough.json)
set_target_properties(tasks PROPERTIES UNITY_BUILD ${CMAKE_UNITY_BUILD})
target_include_directories(tasks PRIVATE io terms)
target_link_libraries(tasks PRIVATE Boost::headers ZLIB::ZLIB)
tandem_use_mujoco(tasks)
