find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CycloneDDS 0.10 REQUIRED CONFIG)

# Without type information, DDS matches types by their names alone, and not by their fields' names.
idlc_generate(TARGET unitree_idl FILES go.idl hg.idl DEFAULT_EXTENSIBILITY final NO_TYPE_INFO)
add_library(unitree_types STATIC)
target_link_libraries(unitree_types PRIVATE unitree_idl PUBLIC CycloneDDS::ddsc)
# Generated code is kept from the linter, which reads the exported commands and other headers.
target_include_directories(unitree_types SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(unitree_types PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF C_EXTENSIONS ON)

add_library(deploy_unitree STATIC link.cpp messages.cpp remote.cpp robots.cpp)
target_link_libraries(deploy_unitree PUBLIC deploy_common unitree_types PRIVATE Boost::headers)
