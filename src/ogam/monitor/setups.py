"""Whether two recordings were made with the same policy, masks and camera."""

import math

from ogam.monitor.trace import Facts

_CAMERA_SHIFT = 0.01  # metres
_CAMERA_TURN = math.radians(1.0)


def differences(expected: Facts, found: Facts) -> list[str]:
    """One phrase for each fact that both give and that differs. Lists are poses."""
    phrases = []
    for name in expected.keys() & found.keys():
        old, new = expected[name], found[name]
        if isinstance(old, list) and isinstance(new, list):
            shift = math.dist(old[:3], new[:3])
            cosine = sum(a * b for a, b in zip(old[3:], new[3:], strict=True))
            cosine /= math.hypot(*old[3:]) * math.hypot(*new[3:])
            turn = 2 * math.acos(min(1.0, abs(cosine)))
            if not (shift <= _CAMERA_SHIFT and turn <= _CAMERA_TURN):
                phrases.append(f"{name} has moved {shift * 100:.1f} cm and {math.degrees(turn):.1f} degrees")
        elif old != new:
            phrases.append(f"{name} is {new}, not {old}")
    return sorted(phrases)
