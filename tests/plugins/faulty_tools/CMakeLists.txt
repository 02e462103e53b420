tandem_add_plugin(faulty_tools SOURCES plugin.c FOLDER ${TEST_PLUGINS}
                  PROVIDES scene:restless draft:lazy viewer:frozen actor:careless comm:doubling)
