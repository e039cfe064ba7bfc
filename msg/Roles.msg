# One query's attention by role, with all that went into it besides the Attention message.
uint8 format_version  # of OGAM's messages in a bag
string episode
uint32 query
string mode           # enforce or observe
Shares shares
Masks masks           # those that the map was paired with
Setup setup
