# What examples/deploy uses too: deploy_policy, and deploy_scene if MuJoCo is found.
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
if(TARGET deploy_policy)
  return()
endif()
set(here ${CMAKE_CURRENT_LIST_DIR})

add_library(deploy_common INTERFACE)
target_compile_features(deploy_common INTERFACE cxx_std_20)
target_include_directories(deploy_common INTERFACE ${here})
target_link_libraries(deploy_common INTERFACE fmt::fmt)

find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)
find_library(ONNXRUNTIME_LIBRARY onnxruntime REQUIRED)
add_library(deploy_policy STATIC ${here}/policy/description.cpp ${here}/policy/field.cpp
                                 ${here}/policy/network.cpp ${here}/policy/policy.cpp)
target_include_directories(deploy_policy SYSTEM PRIVATE ${ONNXRUNTIME_HEADERS})
target_link_libraries(deploy_policy PUBLIC deploy_common nlohmann_json::nlohmann_json
                                    PRIVATE ${ONNXRUNTIME_LIBRARY})
if(NOT APPLE)
  # conda-forge's ONNX Runtime needs the newer C++ library that lies beside it.
  target_link_options(deploy_policy INTERFACE LINKER:--allow-shlib-undefined)
endif()

# The folder of MuJoCo's wheel will do as a prefix.
find_path(MUJOCO_HEADERS mujoco/mujoco.h)
if(MUJOCO_HEADERS)
  file(GLOB in_wheel ${MUJOCO_HEADERS}/../libmujoco.*)
  list(TRANSFORM in_wheel REPLACE ".*/" "")
  find_library(MUJOCO_LIBRARY NAMES mujoco ${in_wheel} HINTS ${MUJOCO_HEADERS}/.. REQUIRED)
  add_library(deploy_scene STATIC ${here}/scene/scene.cpp)
  target_include_directories(deploy_scene SYSTEM PUBLIC ${MUJOCO_HEADERS})
  target_link_libraries(deploy_scene PUBLIC deploy_common ${MUJOCO_LIBRARY})
endif()
