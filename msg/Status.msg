# The monitor's decision on one query.
string episode
uint32 query
float64 time
string coverage    # enforced, observed, or borrowed: enforced on another task's reference
string reference   # the task whose references are in use; empty if none
float64 score
float64 threshold
string[] readouts
float64[] excess   # of each readout, in spreads
string alarm       # why the rule has fired, in either mode; empty until it does
string warning
Stop[<=1] stop
