# Shares of attention by role, before the square root.
float64 named
float64 competitor
float64 rest
float64 gripper
string competitor_name
