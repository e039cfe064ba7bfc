# LIBERO-Goal with the bundled policy. docs/parameters.md describes every parameter.
scene: libero_goal
budget: 15.0        # the suite's usual 300 steps at 20 Hz

# The paper's constants, counted in control steps.
dt: 0.1
burn_in: 1.0
sustain: 1.5

# Nobody can reach into a simulator.
confirm_motions: false
recovery_speed: 1.0

# The simulated Panda, in LIBERO's world frame.
base_frame: panda_link0
base_pose: [-0.66, 0.0, 0.912, 0.0, 0.0, 0.0, 1.0]
home: [0.0, -0.161, 0.0, -2.445, 0.0, 2.227, 0.785]
workspace_min: [-0.8, -0.8, -0.2]
workspace_max: [0.6, 0.8, 1.8]
joint_states_topic: /joint_states
max_joint_speed: 10.0
max_tracking_error: 0.2
rest_speed: 0.05
rest_timeout: 2.0

# The simulator waits for the graph, so these only catch a node that has died.
image_timeout: 10.0
masks_timeout: 30.0
node_timeout: 10.0
policy_timeout: 20.0
