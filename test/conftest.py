import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


@pytest.fixture
def outside_data():
    """A file from the folder of outside data beside the checkout, if it is there."""

    def find(name):
        path = Path(__file__).parents[2] / "shared" / "data" / name
        if not path.is_file():
            pytest.skip(f"{name} is not in ../shared/data")
        return path

    return find


@pytest.fixture(scope="session")
def world():
    from ogam.sim.world import World

    world = World()
    yield world
    world.close()
