tandem_add_plugin(embedded_python SOURCES actor.cpp adapter.cpp plugin.cpp terms.cpp
  DATA example_terms.py tandem_embedded/__init__.py tandem_embedded/actor.py tandem_embedded/errors.py
       tandem_embedded/terms.py)
set_target_properties(embedded_python PROPERTIES UNITY_BUILD ON INSTALL_RPATH_USE_LINK_PATH ON)
tandem_install_licence(pybind11 pybind11-dev ${PYBIND11_INCLUDE_DIR}/pybind11 embedded_python)
target_link_libraries(embedded_python PRIVATE formula python_common)
