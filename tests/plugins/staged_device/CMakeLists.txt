tandem_add_plugin(staged_device SOURCES plugin.c FOLDER ${TEST_PLUGINS})
