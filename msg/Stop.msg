# Stops the arm until /ogam/reset.
string episode   # empty: whichever is running
string cause     # one of those in docs/safety.md
string detail
