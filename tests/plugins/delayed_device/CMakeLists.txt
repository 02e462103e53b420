tandem_add_plugin(delayed_device SOURCES plugin.cpp FOLDER ${TEST_PLUGINS})
target_link_libraries(delayed_device PRIVATE Threads::Threads)
