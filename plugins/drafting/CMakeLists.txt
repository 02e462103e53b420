find_package(assimp REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(pugixml REQUIRED)

# It is packaged with `modelling`, but is a plugin of its own so that training never loads Assimp.
tandem_add_plugin(drafting
  SOURCES actuators.cpp base_frame.cpp contacts.cpp gains.cpp ground.cpp inverse_kinematics.cpp
          legs.cpp mirror.cpp plugin.cpp reaching_task.cpp scene.cpp self_check.cpp soles.cpp
          stance.cpp task_file.cpp walking_scene.cpp walking_task.cpp
          import/meshes.cpp import/packages.cpp import/python.cpp import/robot_file.cpp
          import/urdf.cpp
  DATA import/fetch_robot.py
  COMPONENTS modelling)
set_target_properties(drafting PROPERTIES UNITY_BUILD ${CMAKE_UNITY_BUILD})
target_include_directories(drafting PRIVATE .)
target_link_libraries(drafting
  PRIVATE assimp::assimp nlohmann_json::nlohmann_json pugixml::pugixml ${CMAKE_DL_LIBS})
tandem_use_mujoco(drafting COMPONENT modelling)
