string name
string digest        # SHA-256 of the weights
string attention     # how the map is defined
uint32 executed      # steps of each chunk that are run
string actions       # the preset that its actions follow
bool wrist           # whether it needs the wrist camera
