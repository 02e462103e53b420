# It needs Python to build, and the engine's wheel only to run.
if(NOT Python_EXECUTABLE AND EXISTS ${TANDEM_WHEELS}/bin/python)
  set(Python_EXECUTABLE ${TANDEM_WHEELS}/bin/python)
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Embed)
find_path(PYBIND11_INCLUDE_DIR pybind11/embed.h NO_CMAKE_PATH)
if(NOT Python_FOUND OR NOT PYBIND11_INCLUDE_DIR OR Python_LIBRARIES MATCHES "\\.a$")
  message(STATUS "physics_motrix is left out: it needs pybind11, and a Python with a shared library")
  return()
endif()

file(STRINGS ${PROJECT_SOURCE_DIR}/requirements-motrix.txt line REGEX "^motrixsim")
string(REGEX MATCH "==([0-9.]+)" ignored "${line}")
set(motrix_version ${CMAKE_MATCH_1})
set(adapter __init__ abi actuators batch contacts engine frames geometry kinematics mjcf model
            variation warm_start)
list(TRANSFORM adapter REPLACE ".+" "tandem_motrix/\\0.py")

tandem_add_plugin(physics_motrix SOURCES geometry.cpp interpreter.cpp model.cpp plugin.cpp
                  DATA ${adapter})
set_target_properties(physics_motrix PROPERTIES UNITY_BUILD ON INSTALL_RPATH_USE_LINK_PATH ON)
tandem_install_licence(pybind11 pybind11-dev ${PYBIND11_INCLUDE_DIR}/pybind11 physics_motrix)
target_include_directories(physics_motrix SYSTEM PRIVATE ${PYBIND11_INCLUDE_DIR})
target_compile_definitions(physics_motrix PRIVATE
  BUILT_FOR_PYTHON="${Python_EXECUTABLE}" MOTRIX_REQUIREMENT="motrixsim-core==${motrix_version}")
target_link_libraries(physics_motrix PRIVATE Python::Python ${CMAKE_DL_LIBS})
