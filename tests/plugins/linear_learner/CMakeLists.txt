tandem_add_plugin(linear_learner SOURCES plugin.c PROVIDES algorithm:linear FOLDER ${TEST_PLUGINS})
target_link_libraries(linear_learner PRIVATE m)
