"""ROS 2 nodes. They convert and wire; the decisions are made elsewhere."""
