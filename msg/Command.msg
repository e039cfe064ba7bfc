# Where the simulated hand should head during the next control step.
geometry_msgs/Pose target
bool close_gripper
float64[] joints   # empty without a robot model
