find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(dlpack REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

# All that a plugin may include.
add_library(tandem_sdk INTERFACE)
target_include_directories(tandem_sdk INTERFACE include)
target_link_libraries(tandem_sdk INTERFACE dlpack::dlpack)

add_library(libtandem SHARED
  host/archive.cpp
  host/catalog.cpp
  host/child.cpp
  host/config.cpp
  host/error.cpp
  host/files.cpp
  host/json.cpp
  host/loader.cpp
  host/machine.cpp
  host/names.cpp
  host/section.cpp
  env/batch.cpp
  env/benchmarks.cpp
  env/model.cpp
  env/robot.cpp
  env/shards.cpp
  env/statistics.cpp
  env/task.cpp
  env/task_mirrors.cpp
  env/term_setup.cpp
  env/vector_env.cpp
  pipeline/collector.cpp
  pipeline/columns.cpp
  pipeline/device.cpp
  pipeline/feed.cpp
  pipeline/inference.cpp
  pipeline/learner.cpp
  pipeline/pipeline.cpp
  pipeline/pipeline_settings.cpp
  pipeline/replay.cpp
  pipeline/timeline.cpp
  experiment/checkpoint.cpp
  experiment/evaluation.cpp
  experiment/event_file.cpp
  experiment/export.cpp
  experiment/metrics_log.cpp
  experiment/onnx.cpp
  experiment/replay_files.cpp
  experiment/run_config.cpp
  experiment/run_folder.cpp
  experiment/session.cpp
  experiment/training.cpp
  conformance/batch_checks.cpp
  conformance/device_checks.cpp
  conformance/mechanics_checks.cpp
  conformance/scene.cpp
  conformance/suite.cpp
  conformance/update_check.cpp
  conformance/workbench.cpp)
set_target_properties(libtandem PROPERTIES OUTPUT_NAME tandem)
target_include_directories(libtandem PUBLIC .)
target_include_directories(libtandem SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_compile_definitions(libtandem
  PUBLIC TANDEM_VERSION="${PROJECT_VERSION}"
  PRIVATE BOOST_DLL_USE_STD_FS)
target_link_libraries(libtandem
  PUBLIC tandem_sdk fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Boost::headers TBB::tbb ZLIB::ZLIB ${CMAKE_DL_LIBS})

add_executable(tandem
  cli/bench.cpp
  cli/console.cpp
  cli/doctor.cpp
  cli/eval.cpp
  cli/export.cpp
  cli/list.cpp
  cli/main.cpp
  cli/plugin.cpp
  cli/signals.cpp
  cli/train.cpp)
target_link_libraries(tandem PRIVATE libtandem CLI11::CLI11)
