"""What a command hands back."""

from typing import Any, NamedTuple


class Output(NamedTuple):
    """`data` is printed with --json, and `text` without."""

    data: dict[str, Any]
    text: str = ""
    status: int = 0
