"""Supervise a policy on a Franka."""

from launch import LaunchDescription

from ogam.nodes.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("monitor")
