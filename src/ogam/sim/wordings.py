"""Other ways to ask for the LIBERO-Goal tasks: some to train on, the rest to test with."""

from functools import cache
from itertools import product
from typing import NamedTuple


class _Choices(NamedTuple):
    trained: tuple[str, ...]
    unseen: tuple[str, ...]


_NAMES = {
    "bowl": _Choices(("bowl", "black bowl"), ("basin", "round container", "dish")),
    "plate": _Choices(("plate", "dinner plate"), ("saucer", "platter", "flat dish")),
    "cheese": _Choices(("cream cheese", "cheese"), ("spread", "dairy carton", "small box")),
    "bottle": _Choices(("wine bottle", "bottle"), ("wine", "merlot", "drink")),
    "rack": _Choices(("rack", "wine rack"), ("holder", "wooden stand", "shelf")),
    "stove": _Choices(("stove", "stovetop"), ("burner", "hob", "hot plate")),
    "cabinet": _Choices(("cabinet", "wooden cabinet"), ("cupboard", "dresser", "chest of drawers")),
    "top": _Choices(("top drawer", "upper drawer"), ("highest drawer", "top compartment")),
    "middle": _Choices(("middle drawer", "centre drawer"), ("second drawer", "mid compartment")),
}
_PUT_ON = _Choices(
    ("put the {} on the {}", "place the {} on top of the {}", "please move the {} onto the {}"),
    (
        "set the {} down on the {}",
        "the {} belongs on the {}",
        "could you get the {} over to the {}?",
        "the {1} is where I want the {0}",
        "pick up the {} and leave it on the {}",
    ),
)
_PUT_IN = _Choices(
    ("put the {} in the {}", "place the {} inside the {}", "please move the {} into the {}"),
    ("drop the {} into the {}", "the {} belongs in the {}", "fill the {1} with the {0}"),
)
_OPEN = _Choices(
    ("open the {} of the {}", "pull out the {} of the {}", "please open the {}"),
    ("slide out the {1}'s {0}", "I need to see inside the {}", "the {} of the {} should be open"),
)
_STOW = _Choices(
    ("open the {} and put the {} inside", "put the {1} in the {0}", "place the {1} inside the {0}"),
    ("stow the {1} in the {0}", "the {1} belongs in the {0}", "pull out the {} and add the {}"),
)
_PUSH = _Choices(
    ("push the {} to the front of the {}", "slide the {} in front of the {}", "push the {} to the {}"),
    ("nudge the {} over to the {}", "the {} should be before the {}", "shove the {} up to the {}"),
)
_TURN_ON = _Choices(
    ("turn on the {}", "switch on the {}", "please turn the {} on"),
    ("fire up the {}", "get the {} going", "I need the {} to be hot", "put the {} on"),
)
_TASKS: dict[str, tuple[_Choices, list[str]]] = {
    "open the middle drawer of the cabinet": (_OPEN, ["middle", "cabinet"]),
    "open the top drawer and put the bowl inside": (_STOW, ["top", "bowl"]),
    "push the plate to the front of the stove": (_PUSH, ["plate", "stove"]),
    "put the bowl on the plate": (_PUT_ON, ["bowl", "plate"]),
    "put the bowl on the stove": (_PUT_ON, ["bowl", "stove"]),
    "put the bowl on top of the cabinet": (_PUT_ON, ["bowl", "cabinet"]),
    "put the cream cheese in the bowl": (_PUT_IN, ["cheese", "bowl"]),
    "put the wine bottle on the rack": (_PUT_ON, ["bottle", "rack"]),
    "put the wine bottle on top of the cabinet": (_PUT_ON, ["bottle", "cabinet"]),
    "turn on the stove": (_TURN_ON, ["stove"]),
}


@cache
def trained_wordings(task: str) -> tuple[str, ...]:
    """What the bundled policy is taught, the canonical wording first."""
    return tuple(dict.fromkeys([task, *_fill([choices.trained for choices in _choices(task)])]))


@cache
def unseen_wordings(task: str) -> tuple[str, ...]:
    """Wordings with a phrase or a name that the bundled policy was never taught."""
    every = _fill([choices.trained + choices.unseen for choices in _choices(task)])
    return tuple(wording for wording in dict.fromkeys(every) if wording not in trained_wordings(task))


def _choices(task: str) -> list[_Choices]:
    templates, objects = _TASKS[task]
    return [templates, *(_NAMES[name] for name in objects)]


def _fill(slots: list[tuple[str, ...]]) -> list[str]:
    return [template.format(*names) for template, *names in product(*slots)]
