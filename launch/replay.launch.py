"""Play a bag through the live monitor. Nothing in this graph can command an arm."""

from launch import LaunchDescription

from ogam.nodes.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("replay")
