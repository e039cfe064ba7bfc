string phase       # hold, running, stopped or estop
bool at_rest       # confirmed from measured velocity
Stop[<=1] stop     # what is latched
Ending[<=1] ending # of the last episode, until the next starts
string boot        # changes when the controller restarts
