# The actions that the policy proposes to run, one a row.
string episode
uint32 query
Matrix actions
