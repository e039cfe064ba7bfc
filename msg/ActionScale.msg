# What a policy's action of 1 means.
string space         # pose_delta or joint_velocity
float64 translation  # metres per step
float64 rotation     # radians per step, of the hand or of a joint
float64 period       # seconds per step
float64 close_above  # a gripper value above this closes
