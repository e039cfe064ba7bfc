# The safety controller's answer to the SimState with this stamp. It advances the simulator one step.
builtin_interfaces/Time stamp
Command command
