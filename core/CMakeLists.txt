find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(dlpack REQUIRED)
find_package(fmt REQUIRED)
find_package(LibZip 1.7 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

# All that a plugin may include.
add_library(tandem_sdk INTERFACE)
add_library(Tandem::sdk ALIAS tandem_sdk)
target_include_directories(tandem_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:include> $<INSTALL_INTERFACE:include/tandem/external>)
target_link_libraries(tandem_sdk INTERFACE $<BUILD_INTERFACE:dlpack::dlpack>)
target_compile_features(tandem_sdk INTERFACE cxx_std_20)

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
  host/runtime.cpp
  host/section.cpp
  cluster/cluster.cpp
  cluster/group.cpp
  cluster/watch.cpp
  env/actions.cpp
  env/batch.cpp
  env/benchmarks.cpp
  env/divergence.cpp
  env/entity.cpp
  env/episodes.cpp
  env/model.cpp
  env/motors.cpp
  env/observations.cpp
  env/rewards.cpp
  env/scene.cpp
  env/servos.cpp
  env/shards.cpp
  env/statistics.cpp
  env/task.cpp
  env/task_mirrors.cpp
  env/term_choice.cpp
  env/term_options.cpp
  env/term_runner.cpp
  env/term_setup.cpp
  env/variants.cpp
  env/vector_env.cpp
  env/wrenches.cpp
  pipeline/collector.cpp
  pipeline/columns.cpp
  pipeline/device.cpp
  pipeline/feed.cpp
  pipeline/inference.cpp
  pipeline/learner.cpp
  pipeline/local_source.cpp
  pipeline/peers.cpp
  pipeline/pipeline.cpp
  pipeline/pipeline_settings.cpp
  pipeline/policy_runner.cpp
  pipeline/remote_source.cpp
  pipeline/replay.cpp
  pipeline/rollout_message.cpp
  pipeline/saved_rows.cpp
  pipeline/schema.cpp
  pipeline/spaces.cpp
  pipeline/timeline.cpp
  experiment/agreement.cpp
  experiment/best_checkpoint.cpp
  experiment/checkpoint.cpp
  experiment/changes.cpp
  experiment/comparison.cpp
  experiment/curves.cpp
  experiment/drive.cpp
  experiment/evaluation.cpp
  experiment/event_file.cpp
  experiment/export.cpp
  experiment/export_settings.cpp
  experiment/exported_policy.cpp
  experiment/job.cpp
  experiment/learner_states.cpp
  experiment/metrics_log.cpp
  experiment/motor_loads.cpp
  experiment/onnx.cpp
  experiment/page.cpp
  experiment/presets.cpp
  experiment/replay_files.cpp
  experiment/report.cpp
  experiment/robustness.cpp
  experiment/run_config.cpp
  experiment/run_files.cpp
  experiment/run_folder.cpp
  experiment/session.cpp
  experiment/several_tasks.cpp
  experiment/signature.cpp
  experiment/stored_replays.cpp
  experiment/sweep_grid.cpp
  experiment/task_files.cpp
  experiment/teacher.cpp
  experiment/traces.cpp
  experiment/trained_policy.cpp
  experiment/training.cpp
  experiment/trajectories.cpp
  experiment/unitree_export.cpp
  experiment/view.cpp
  experiment/warm_start.cpp
  api/env.cpp
  api/env_layout.cpp
  api/options.cpp
  api/physics.cpp
  api/train.cpp
  api/warnings.cpp
  conformance/actor_checks.cpp
  conformance/algorithm_checks.cpp
  conformance/batch_checks.cpp
  conformance/comm_checks.cpp
  conformance/contract_check.cpp
  conformance/device_checks.cpp
  conformance/mechanics_checks.cpp
  conformance/scene.cpp
  conformance/subject.cpp
  conformance/suite.cpp
  conformance/term_checks.cpp
  conformance/update_check.cpp
  conformance/viewer_checks.cpp
  conformance/workbench.cpp
  conformance/writer_checks.cpp)
set_target_properties(libtandem PROPERTIES OUTPUT_NAME tandem SOVERSION 1 UNITY_BUILD_BATCH_SIZE 12)
target_include_directories(libtandem PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_include_directories(libtandem SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_compile_definitions(libtandem
  PUBLIC $<BUILD_INTERFACE:TANDEM_VERSION="${PROJECT_VERSION}">
  PRIVATE BOOST_DLL_USE_STD_FS)
target_link_libraries(libtandem
  PUBLIC tandem_sdk $<BUILD_INTERFACE:fmt::fmt> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
  PRIVATE $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:TBB::tbb>
          $<BUILD_INTERFACE:ZLIB::ZLIB> ${CMAKE_DL_LIBS})

add_library(tandem_cli SHARED
  cli/bench.cpp
  cli/compare.cpp
  cli/console.cpp
  cli/doctor.cpp
  cli/eval.cpp
  cli/export.cpp
  cli/list.cpp
  cli/npz.cpp
  cli/parser.cpp
  cli/play.cpp
  cli/plugin.cpp
  cli/signals.cpp
  cli/sweep.cpp
  cli/task.cpp
  cli/train.cpp
  cli/wandb.cpp)
target_link_libraries(tandem_cli PRIVATE libtandem CLI11::CLI11 LibZip::zip)
add_executable(tandem cli/main.cpp)
target_link_libraries(tandem PRIVATE tandem_cli)
configure_file(cli/log_to_wandb.py ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tandem/log_to_wandb.py COPYONLY)
install(FILES cli/log_to_wandb.py DESTINATION ${TANDEM_INSTALL_LIBDIR}/tandem COMPONENT host)

if(APPLE)
  set(origin @loader_path)
else()
  set(origin $ORIGIN)
endif()
set(libraries ${origin}/../${TANDEM_INSTALL_LIBDIR})
set_target_properties(tandem_sdk PROPERTIES EXPORT_NAME sdk)
set_target_properties(libtandem PROPERTIES EXPORT_NAME tandem
  INSTALL_RPATH ${origin}/tandem/libraries)
set_target_properties(tandem_cli PROPERTIES INSTALL_RPATH "${origin};${origin}/tandem/libraries")
set_target_properties(tandem PROPERTIES EXPORT_NAME program
  INSTALL_RPATH "${libraries};${libraries}/tandem/libraries")
if(SKBUILD)
  set(links NAMELINK_SKIP)  # a wheel would hold the library twice
endif()
install(TARGETS tandem_sdk libtandem tandem EXPORT TandemTargets
  RUNTIME DESTINATION bin COMPONENT host
  LIBRARY DESTINATION ${TANDEM_INSTALL_LIBDIR} COMPONENT host ${links})
install(TARGETS tandem_cli LIBRARY DESTINATION ${TANDEM_INSTALL_LIBDIR} COMPONENT host)
install(DIRECTORY include/ DESTINATION include COMPONENT host)

# With DLPack's one header, a plugin needs no other package.
get_target_property(dlpack_includes dlpack::dlpack INTERFACE_INCLUDE_DIRECTORIES)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h HINTS ${dlpack_includes} REQUIRED)
install(FILES ${DLPACK_INCLUDE_DIR}/dlpack/dlpack.h DESTINATION include/tandem/external/dlpack
        COMPONENT host)
tandem_bundle(TBB::tbb oneTBB libtbb-dev host)
tandem_bundle(fmt::fmt fmt libfmt-dev host)
tandem_bundle(LibZip::zip libzip libzip-dev host)
foreach(header_only IN ITEMS "CLI11;libcli11-dev;CLI" "DLPack;libdlpack-dev;dlpack"
        "nlohmann-json;nlohmann-json3-dev;nlohmann" "protozero;libprotozero-dev;protozero")
  list(POP_BACK header_only folder)
  tandem_install_licence(${header_only} ${DLPACK_INCLUDE_DIR}/${folder} host)
endforeach()
