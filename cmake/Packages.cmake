# The CMake package, and CPack's archives: one for the host and one for each plugin.
include(CMakePackageConfigHelpers)

set(package ${TANDEM_INSTALL_LIBDIR}/cmake/Tandem)
configure_file(cmake/TandemConfig.cmake.in package/TandemConfig.cmake @ONLY)
write_basic_package_version_file(package/TandemConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT TandemTargets NAMESPACE Tandem:: DESTINATION ${package} COMPONENT host)
install(FILES ${PROJECT_BINARY_DIR}/package/TandemConfig.cmake
              ${PROJECT_BINARY_DIR}/package/TandemConfigVersion.cmake
              cmake/FindLibTorch.cmake cmake/FindMuJoCo.cmake cmake/TandemPlugin.cmake
              cmake/plugin.map
        DESTINATION ${package} COMPONENT host)
install(DIRECTORY deploy docs examples DESTINATION share/doc/tandem COMPONENT host
        PATTERN __pycache__ EXCLUDE)
install(FILES README.md CONTRIBUTING.md DESTINATION share/doc/tandem COMPONENT host)

set(CPACK_COMPONENTS_ALL host ${plugins})
# algos comes with each accelerator, and terms_mujoco with tasks.
list(REMOVE_ITEM CPACK_COMPONENTS_ALL algos terms_mujoco)
string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} platform)
foreach(component IN LISTS CPACK_COMPONENTS_ALL)
  install(FILES LICENSE DESTINATION share/doc/tandem COMPONENT ${component})
  set(archive tandem-${component}-${PROJECT_VERSION}-${platform})
  if(component IN_LIST accelerators)
    string(APPEND archive -${LibTorch_RUNTIME})
  endif()
  string(TOUPPER ${component} key)
  set(CPACK_ARCHIVE_${key}_FILE_NAME ${archive})
endforeach()

# An installation on this machine starts with a link to the LibTorch that it was built against.
# Archives and wheels have none.
if(LibTorch_WHEEL_VERSION)
  cmake_path(GET LibTorch_ROOT_DIR PARENT_PATH site_packages)
  set(link ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tandem/runtimes/${LibTorch_RUNTIME})
  file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tandem/runtimes)
  file(CREATE_LINK ${site_packages} ${link} SYMBOLIC)
  if(NOT SKBUILD)
    install(FILES ${link} DESTINATION ${TANDEM_INSTALL_LIBDIR}/tandem/runtimes COMPONENT local)
  endif()
endif()

# Likewise for the Python environment.
if(EXISTS ${TANDEM_WHEELS}/bin/python AND NOT SKBUILD)
  set(link ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tandem/python)
  file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tandem)
  file(CREATE_LINK ${TANDEM_WHEELS} ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION ${TANDEM_INSTALL_LIBDIR}/tandem COMPONENT local)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/archives)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
