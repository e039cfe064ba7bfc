# The supervisor's word on one query.
string episode
uint32 query
bool done   # end the episode
