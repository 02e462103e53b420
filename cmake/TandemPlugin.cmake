file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/../core/include/tandem/abi/plugin.h abi_lines
     REGEX "#define TANDEM_ABI_M")
string(REGEX REPLACE ".*MAJOR ([0-9]+).*MINOR ([0-9]+)" "\\1.\\2" TANDEM_ABI "${abi_lines}")

# tandem_add_plugin(NAME SOURCES file... [DATA file...] [FOLDER dir])
#
# Builds a library that exports tandem_plugin alone. Beside it go the DATA files and plugin.json,
# with its @VARIABLES@ filled in. Without FOLDER, it lands where the host looks by default.
function(tandem_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER" "SOURCES;DATA")
  if(NOT arg_FOLDER)
    set(arg_FOLDER ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tandem/plugins)
    set_property(GLOBAL APPEND PROPERTY TANDEM_PLUGINS ${name})
  endif()
  set(folder ${arg_FOLDER}/${name})

  add_library(${name} MODULE ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE tandem_sdk)
  set_target_properties(${name} PROPERTIES
    UNITY_BUILD OFF
    LIBRARY_OUTPUT_DIRECTORY ${folder}
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  # Hidden visibility alone still exports the standard library's templates.
  if(APPLE)
    target_link_options(${name} PRIVATE LINKER:-exported_symbol,_tandem_plugin)
  else()
    target_link_options(${name} PRIVATE
      LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map)
  endif()

  set(TANDEM_LIBRARY ${CMAKE_SHARED_MODULE_PREFIX}${name}${CMAKE_SHARED_MODULE_SUFFIX})
  configure_file(plugin.json ${folder}/plugin.json @ONLY)
  foreach(file IN LISTS arg_DATA)
    configure_file(${file} ${folder}/${file} COPYONLY)
  endforeach()
endfunction()
