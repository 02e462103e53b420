# The package as a wheel has it, but linked to this build, so that `./run` can put it on the path.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tandem)
file(MAKE_DIRECTORY ${package}/_native)
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/_native/bin SYMBOLIC)
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${package}/_native/lib SYMBOLIC)
foreach(source IN ITEMS __init__.py __main__.py _arguments.py _capi.py _program.py env.py errors.py
        physics.py py.typed sb3.py state.py training.py)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tandem/${source} ${package}/${source} SYMBOLIC)
endforeach()
