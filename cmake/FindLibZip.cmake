# Finds libzip, and defines LibZip::zip. Its own CMake package fails on Debian unless the programs
# zipcmp, zipmerge and ziptool are installed too.
find_path(LibZip_INCLUDE_DIR zip.h)
find_library(LibZip_LIBRARY zip)
if(EXISTS ${LibZip_INCLUDE_DIR}/zipconf.h)
  file(STRINGS ${LibZip_INCLUDE_DIR}/zipconf.h line REGEX "#define LIBZIP_VERSION ")
  string(REGEX MATCH "[0-9.]+" LibZip_VERSION "${line}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibZip
  REQUIRED_VARS LibZip_LIBRARY LibZip_INCLUDE_DIR VERSION_VAR LibZip_VERSION)

if(LibZip_FOUND AND NOT TARGET LibZip::zip)
  # The name that the loader asks for has only the major version, as in libzip.so.4.
  file(REAL_PATH ${LibZip_LIBRARY} file)
  cmake_path(GET file FILENAME soname)
  string(REGEX REPLACE "(\\.[0-9]+)(\\.[0-9]+)+" "\\1" soname ${soname})
  add_library(LibZip::zip SHARED IMPORTED)
  set_target_properties(LibZip::zip PROPERTIES
    IMPORTED_CONFIGURATIONS RELEASE
    IMPORTED_LOCATION_RELEASE ${LibZip_LIBRARY}
    IMPORTED_SONAME_RELEASE ${soname}
    INTERFACE_INCLUDE_DIRECTORIES ${LibZip_INCLUDE_DIR})
endif()
