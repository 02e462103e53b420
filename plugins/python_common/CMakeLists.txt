# What the plugins that embed Python share. Each links a copy.
if(NOT Python_EXECUTABLE AND EXISTS ${TANDEM_WHEELS}/bin/python)
  set(Python_EXECUTABLE ${TANDEM_WHEELS}/bin/python)
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Embed)
find_path(PYBIND11_INCLUDE_DIR pybind11/embed.h NO_CMAKE_PATH)
if(NOT Python_FOUND OR NOT PYBIND11_INCLUDE_DIR OR Python_LIBRARIES MATCHES "\\.a$")
  message(STATUS "physics_motrix and embedded_python are left out: they need pybind11, and a "
                 "Python with a shared library")
  return()
endif()
set(python_version ${Python_VERSION_MAJOR}.${Python_VERSION_MINOR} PARENT_SCOPE)

add_library(python_common STATIC embedding.cpp)
set_target_properties(python_common PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(python_common PUBLIC .)
target_include_directories(python_common SYSTEM PUBLIC ${PYBIND11_INCLUDE_DIR})
target_compile_definitions(python_common PRIVATE BUILT_FOR_PYTHON="${Python_EXECUTABLE}")
target_link_libraries(python_common PUBLIC tandem_sdk Python::Python ${CMAKE_DL_LIBS})
