"""The levels of the optional pose factors, which apply to the object that a case acts on."""

import math

_SHIFT = 0.03  # metres: LIBERO's objects stand little further apart
_TURN = math.radians(15)

# As the scene camera sees them, from where LIBERO's own start state has the object.
POSITIONS = {
    "usual": (0.0, 0.0),
    "left": (0.0, -_SHIFT),
    "right": (0.0, _SHIFT),
    "nearer": (_SHIFT, 0.0),
    "farther": (-_SHIFT, 0.0),
}
ORIENTATIONS = {"usual": 0.0, "clockwise": -_TURN, "anticlockwise": _TURN}
