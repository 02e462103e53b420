tandem_add_plugin(tasks
  SOURCES actions.cpp commands.cpp curricula.cpp events.cpp observations.cpp plugin.cpp rewards.cpp
          terminations.cpp
  DATA robots/go2.xml tasks/go2_joystick_flat.json)
