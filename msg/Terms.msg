# How an episode is to run.
string lifts      # the episode whose monitor stop this start lifts; it lifts no other stop
uint32 slowdown   # each action is split into this many steps more
bool piloted      # the supervisor gives the actions, and not the policy
bool reviewed     # the supervisor says after each query whether the goal holds
