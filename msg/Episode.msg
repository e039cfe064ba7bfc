# One accepted request.
string id
string instruction   # the user's words, which the policy gets
string task          # the known task that they mean
string[] named       # the objects that the task names
float64 budget       # seconds
uint32 seed
