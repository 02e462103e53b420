# It needs the engine's wheel only to run.
file(STRINGS ${PROJECT_SOURCE_DIR}/requirements-motrix.txt line REGEX "^motrixsim")
string(REGEX MATCH "==([0-9.]+)" ignored "${line}")
set(motrix_version ${CMAKE_MATCH_1})
set(adapter __init__ abi actuators batch contacts engine frames geometry kinematics mjcf model
            motors variation warm_start)
list(TRANSFORM adapter REPLACE ".+" "tandem_motrix/\\0.py")

tandem_add_plugin(physics_motrix SOURCES geometry.cpp interpreter.cpp model.cpp plugin.cpp
                  DATA ${adapter})
set_target_properties(physics_motrix PROPERTIES UNITY_BUILD ON INSTALL_RPATH_USE_LINK_PATH ON)
tandem_install_licence(pybind11 pybind11-dev ${PYBIND11_INCLUDE_DIR}/pybind11 physics_motrix)
target_compile_definitions(physics_motrix PRIVATE
  MOTRIX_REQUIREMENT="motrixsim-core==${motrix_version}")
target_link_libraries(physics_motrix PRIVATE python_common)
