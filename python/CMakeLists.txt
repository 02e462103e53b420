# The package as a wheel has it, but linked to this build, so that `./run` can put it on the path.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tandem)
file(MAKE_DIRECTORY ${package}/_native)
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/_native/bin SYMBOLIC)
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${package}/_native/lib SYMBOLIC)
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tandem CONFIGURE_DEPENDS
     tandem/*.py tandem/py.typed)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tandem/${source} ${package}/${source} SYMBOLIC)
endforeach()
