"""What could not be used, and why."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from ogam.text import printable


class Problem(NamedTuple):
    """`name` is an episode's id or a file's path."""

    kind: Literal["damaged", "duplicate", "unlabelled", "stopped", "ignored"]
    name: str
    why: str

    def __str__(self) -> str:
        return printable(f"{self.kind}: {self.name}: {self.why}")


def count_by_kind(problems: Iterable[Problem]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in Counter(p.kind for p in problems).items())
