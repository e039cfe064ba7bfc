"""A scene's names and tasks as a person would say them."""

import re

from ogam.language.scene import Task


def spoken(name: str) -> str:
    """Without the number that tells two of a kind apart."""
    return re.sub(r" \d+$", "", name)


def request_for(task: Task) -> str:
    """Without the `KITCHEN SCENE3` that some of LIBERO's file names begin with."""
    return re.sub(r"^[A-Z ]+ SCENE\d+ ", "", task.instruction)
