# What a profile is calibrated for.
PolicyInfo policy
string mask_source
geometry_msgs/Pose camera
ActionScale scale
