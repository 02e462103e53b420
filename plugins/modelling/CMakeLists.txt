find_package(nlohmann_json 3.10 REQUIRED)

tandem_add_plugin(modelling
  SOURCES legs.cpp mirror.cpp plugin.cpp reaching_task.cpp scene.cpp stance.cpp standalone.cpp
          task_file.cpp terrain.cpp walking_scene.cpp walking_task.cpp)
set_target_properties(modelling PROPERTIES UNITY_BUILD ${CMAKE_UNITY_BUILD})
target_link_libraries(modelling PRIVATE nlohmann_json::nlohmann_json)
tandem_use_mujoco(modelling)
