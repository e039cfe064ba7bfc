# A Franka under franka_ros2, with one fixed camera. Copy this file, edit it, and run
#   ogam doctor config:=my_cell.yaml
#   ros2 launch ogam monitor.launch.py config:=my_cell.yaml mode:=observe dry_run:=true
# docs/parameters.md describes every parameter.

# Your policy, and what its numbers mean. The bundled `mini` knows only the simulated kitchen.
policy: mini                    # openvla, pi05, ws://HOST:PORT and more: docs/policies.md
actions: libero                 # or pi05_droid
budget: 60.0                    # seconds an episode

# Your objects and tasks; start from scenes/example.yaml. Without it nothing is checked or segmented.
# scene: my_table.yaml

# Raise this only after `ogam doctor --stop-test`. A profile holds for the speed it was made at.
speed: 0.25

# The controller that takes the commands.
arm: pose_target                # or servo, trajectory, franky
controller: cartesian_impedance_controller
base_frame: fr3_link0
joint_states_topic: /franka/joint_states
gripper: /franka_gripper

# The scene camera. Its pose comes from /tf_static unless you give it here.
image_topic: /camera/camera/color/image_raw
info_topic: /camera/camera/color/camera_info
# camera_pose: [1.3, 0.0, 0.7, 0.638, 0.638, -0.305, -0.305]

# The box that the fingertips may enter, in the base frame. Shrink it to fit your table.
workspace_min: [0.1, -0.6, 0.0]
workspace_max: [0.85, 0.6, 0.9]
max_force: 30.0
