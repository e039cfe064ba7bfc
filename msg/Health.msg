# A node's heartbeat.
string node
Stop[<=1] fault    # why it is not ready
float64 latency    # seconds that its work takes, as measured
