set(adapter __init__ actor errors terms web_meshes web_panel web_viewer)
list(TRANSFORM adapter REPLACE ".+" "tandem_embedded/\\0.py")

add_python_plugin(embedded_python SOURCES actor.cpp adapter.cpp plugin.cpp terms.cpp viewer.cpp
                  DATA example_terms.py ${adapter})
target_link_libraries(embedded_python_code PRIVATE formula)
