# What the plugins that embed Python share. Each links a copy.
if(NOT Python_EXECUTABLE AND EXISTS ${TANDEM_WHEELS}/bin/python)
  set(Python_EXECUTABLE ${TANDEM_WHEELS}/bin/python)
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
find_path(PYBIND11_INCLUDE_DIR pybind11/embed.h NO_CMAKE_PATH)
if(NOT Python_FOUND OR NOT PYBIND11_INCLUDE_DIR)
  message(STATUS "physics_motrix and embedded_python are left out: they need pybind11 and Python")
  return()
endif()
set(python_version ${Python_VERSION_MAJOR}.${Python_VERSION_MINOR} PARENT_SCOPE)

add_library(python_common STATIC embedding.cpp)
set_target_properties(python_common PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(python_common PUBLIC .)
target_include_directories(python_common SYSTEM PUBLIC ${PYBIND11_INCLUDE_DIR})
target_link_libraries(python_common PUBLIC tandem_sdk Python::Module ${CMAKE_DL_LIBS})

# The plugin NAME is launcher.cpp, and its SOURCES are the library NAME_code beside it.
function(add_python_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DATA")
  tandem_add_plugin(${name} SOURCES ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/launcher.cpp DATA ${arg_DATA})
  target_compile_definitions(${name} PRIVATE
    PYTHON_VERSION="${python_version}" PLUGIN_CODE="$<TARGET_FILE_NAME:${name}_code>")
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})

  add_library(${name}_code MODULE ${arg_SOURCES})
  foreach(property IN ITEMS CXX_VISIBILITY_PRESET LIBRARY_OUTPUT_DIRECTORY LINK_OPTIONS)
    get_target_property(value ${name} ${property})
    set_property(TARGET ${name}_code PROPERTY ${property} "${value}")
  endforeach()
  target_link_libraries(${name}_code PRIVATE python_common)
  add_dependencies(${name} ${name}_code)
  install(TARGETS ${name}_code
          LIBRARY DESTINATION ${TANDEM_INSTALL_LIBDIR}/tandem/plugins/${name} COMPONENT ${name})
  tandem_install_licence(pybind11 pybind11-dev ${PYBIND11_INCLUDE_DIR}/pybind11 ${name})
endfunction()
