# One measurement of the arm, in metres and radians.
geometry_msgs/Pose hand   # between the fingertips
float64 opening           # the gap between the fingers
float64[] joint_positions
float64[] joint_velocities
