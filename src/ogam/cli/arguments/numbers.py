"""Numbers on the command line."""

import argparse
from collections.abc import Callable


def whole(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {low} to {high}")
        return int(text)

    return number


def gpu_share(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and (0.01 <= float(text) < 1 or float(text) in range(65))):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of GPUs, or a share of one")
    return float(text)
