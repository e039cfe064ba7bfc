# One decision about a request, and why.
string request
string episode   # that it starts or is about; may be empty
uint32 subgoal   # how many have been done
float64 time     # seconds of the request's budget spent
string choice    # one of those in docs/recovery.md
string why
