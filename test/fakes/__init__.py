"""Stand-ins for what cannot run here: a Franka under ros2_control, and policies that misbehave."""
