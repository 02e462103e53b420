tandem_add_plugin(probe_terms SOURCES plugin.cpp FOLDER ${TEST_PLUGINS}
  PROVIDES observation:cue observation:entity_state observation:constants reward:recall_error)
