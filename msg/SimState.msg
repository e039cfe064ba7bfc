# The simulator after a step.
builtin_interfaces/Time stamp
ArmState arm
bool goal_reached
