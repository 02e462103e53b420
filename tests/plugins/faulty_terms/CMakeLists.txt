tandem_add_plugin(faulty_terms SOURCES plugin.cpp FOLDER ${TEST_PLUGINS}
  PROVIDES reward:sound reward:unwritten reward:too_wide reward:everyone reward:moves_the_robot
           reward:counts_calls reward:crashes)
