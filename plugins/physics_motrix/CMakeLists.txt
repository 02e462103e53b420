# It needs the engine's wheel only to run.
file(STRINGS ${PROJECT_SOURCE_DIR}/requirements-motrix.txt line REGEX "^motrixsim")
string(REGEX MATCH "==([0-9.]+)" ignored "${line}")
set(motrix_version ${CMAKE_MATCH_1})
set(adapter __init__ abi actuators batch contacts engine frames geometry kinematics mjcf model
            motors variation warm_start)
list(TRANSFORM adapter REPLACE ".+" "tandem_motrix/\\0.py")

add_python_plugin(physics_motrix SOURCES geometry.cpp interpreter.cpp model.cpp plugin.cpp
                  DATA ${adapter})
target_compile_definitions(physics_motrix_code PRIVATE
  MOTRIX_REQUIREMENT="motrixsim-core==${motrix_version}")
