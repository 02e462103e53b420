tandem_add_plugin(simulated_gpu SOURCES backend.cpp machine.cpp operators.cpp registration.cpp
                  LIBTORCH FOLDER ${TEST_PLUGINS})
set_target_properties(simulated_gpu PROPERTIES UNITY_BUILD ON)
target_link_libraries(simulated_gpu PRIVATE accel_common Threads::Threads)
