find_package(Boost 1.74 REQUIRED CONFIG)
find_package(LibZip 1.7 REQUIRED)

# It is packaged with `tasks`, two of whose task files need it.
tandem_add_plugin(terms_mujoco
  SOURCES compiled.cpp plugin.cpp
          grasp/grasp_event.cpp grasp/grasps.cpp
          io/arrays.cpp io/csv_table.cpp io/motion_csv.cpp io/motion_file.cpp io/motion_npz.cpp
          io/npz.cpp
          motion/motion_checks.cpp motion/motion_clips.cpp motion/motion_command.cpp
          motion/posed_robot.cpp
  COMPONENTS tasks)
set_target_properties(terms_mujoco PROPERTIES UNITY_BUILD ${CMAKE_UNITY_BUILD})
target_include_directories(terms_mujoco PRIVATE .)
target_link_libraries(terms_mujoco PRIVATE terms_common Boost::headers LibZip::zip)
tandem_use_mujoco(terms_mujoco COMPONENT tasks)
tandem_bundle(LibZip::zip libzip libzip-dev tasks)
