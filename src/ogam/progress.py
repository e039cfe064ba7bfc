"""Progress on stderr, for work that takes longer than a second."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    interval = 0.1 if sys.stderr.isatty() else 10.0  # a log keeps every update
    return tqdm(items, what, total, leave=False, delay=max(interval, 1.0), mininterval=interval, unit="")
