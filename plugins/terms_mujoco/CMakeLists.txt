find_package(Boost 1.74 REQUIRED CONFIG)
find_package(hwy REQUIRED)
find_package(LibZip 1.7 REQUIRED)

# It is packaged with `tasks`, some of whose task files need it.
tandem_add_plugin(terms_mujoco
  SOURCES compiled.cpp plugin.cpp
          grasp/grasp_event.cpp grasp/grasps.cpp
          io/arrays.cpp io/csv_table.cpp io/motion_csv.cpp io/motion_file.cpp io/motion_npz.cpp
          io/npz.cpp
          motion/motion_checks.cpp motion/motion_clips.cpp motion/motion_command.cpp
          motion/posed_robot.cpp motion/style.cpp
          rays/ray_kernel.cpp rays/ray_pattern.cpp rays/ray_scene.cpp rays/ray_sensors.cpp
  COMPONENTS tasks)
set_target_properties(terms_mujoco PROPERTIES UNITY_BUILD ${CMAKE_UNITY_BUILD})
target_include_directories(terms_mujoco PRIVATE . ../physics_simd)
# Highway includes this again for each instruction set. Its lanes are those of the engine simd.
set(options -O2 -ffp-contract=fast $<$<CXX_COMPILER_ID:GNU>:--param=sra-max-scalarization-size-Ospeed=4096>)
set_source_files_properties(rays/ray_kernel.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "${options}")
target_link_libraries(terms_mujoco PRIVATE terms_common Boost::headers hwy::hwy LibZip::zip)
tandem_use_mujoco(terms_mujoco COMPONENT tasks)
tandem_bundle(hwy::hwy Highway libhwy-dev tasks)
tandem_bundle(LibZip::zip libzip libzip-dev tasks)
