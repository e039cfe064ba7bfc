# The safety controller has run out of actions and asks the policy for more.
Episode episode
uint32 index
builtin_interfaces/Time stamp
float64 time         # seconds since the episode's first query
ArmState arm
