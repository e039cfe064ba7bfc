"""The variables that every process of a graph runs with."""

import os

from ogam.resources import CONFIGS


def default_environment() -> dict[str, str]:
    """Variables for every node, except those that the user has set."""
    defaults = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(CONFIGS / "fastdds.xml"),
        # BLAS threads spin while idle, and would take the safety controller's core.
        "OPENBLAS_NUM_THREADS": "1",
        # glibc would hand each large frame's memory back, and fault it in again for the next.
        "MALLOC_MMAP_THRESHOLD_": str(2**26),
        "MALLOC_TRIM_THRESHOLD_": str(2**28),
    }
    return {name: value for name, value in defaults.items() if name not in os.environ}
