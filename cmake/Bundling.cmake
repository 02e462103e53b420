# Installing other projects' libraries and notices beside Tandem's own files.

# Installs a project's licence into each component. `package` is Debian's name for it, and `near` is
# one of its headers' folders or libraries, which leads to the licence in a wheel or a
# Homebrew keg.
function(tandem_install_licence project package near)
  file(REAL_PATH ${near} near)
  cmake_path(GET near PARENT_PATH near)
  cmake_path(GET near PARENT_PATH root)
  file(GLOB files ${root}/${package}-*.dist-info/licenses/LICEN*)
  if(NOT files)
    file(GLOB files /usr/share/doc/${package}/copyright ${root}/LICEN* ${root}/COPYING*)
  endif()
  if(NOT files)
    message(STATUS "Packages will lack the licence of ${project}, which was not found")
  endif()
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    file(REAL_PATH ${file} file)
    foreach(component IN LISTS ARGN)
      install(FILES ${file} RENAME ${name} DESTINATION share/doc/tandem/licences/${project}
              COMPONENT ${component})
    endforeach()
  endforeach()
endfunction()

# Installs an imported shared library into each component, where the host and every plugin find it.
function(tandem_bundle target project package)
  get_target_property(file ${target} LOCATION)
  get_target_property(configurations ${target} IMPORTED_CONFIGURATIONS)
  string(REGEX REPLACE ";.*" "" configuration "${configurations}")
  get_target_property(soname ${target} IMPORTED_SONAME_${configuration})
  if(NOT soname)
    set(soname ${file})
  endif()
  cmake_path(GET soname FILENAME soname)
  file(REAL_PATH ${file} file)

  if(TANDEM_BUNDLE_LIBRARIES AND NOT file MATCHES "\\.a$")
    # One file under the name that the loader asks for, since a wheel holds no links.
    foreach(component IN LISTS ARGN)
      install(FILES ${file} RENAME ${soname} DESTINATION ${TANDEM_INSTALL_LIBDIR}/tandem/libraries
              COMPONENT ${component})
    endforeach()
  endif()
  tandem_install_licence(${project} ${package} ${file} ${ARGN})
endfunction()
