tandem_add_plugin(python SOURCES actor.cpp adapter.cpp plugin.cpp terms.cpp
  DATA example_terms.py tandem_embedded/__init__.py tandem_embedded/actor.py tandem_embedded/errors.py
       tandem_embedded/terms.py)
set_target_properties(python PROPERTIES UNITY_BUILD ON INSTALL_RPATH_USE_LINK_PATH ON)
tandem_install_licence(pybind11 pybind11-dev ${PYBIND11_INCLUDE_DIR}/pybind11 python)
target_link_libraries(python PRIVATE formula python_common)
