"""franky-sim's FR3, speaking the libfranka protocol on loopback only."""

import socket
import sys

from franky_sim import SimulationServer
from franky_sim.mujoco_simulator import MujocoSimulator

# It would bind its UDP socket to every interface.
bind = socket.socket.bind
socket.socket.bind = lambda self, address: bind(self, (sys.argv[1], address[1]))

with MujocoSimulator(enable_visualization=False) as simulator:
    simulator.add_robot()
    with SimulationServer(simulator, hostname_candidates=[sys.argv[1]]) as server:
        print("listening", flush=True)
        server.run_forever()
