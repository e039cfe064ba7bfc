# How an episode ended.
Episode episode
string cause
string detail
float64 time       # seconds since the first query
uint32 queries     # how many the policy answered
