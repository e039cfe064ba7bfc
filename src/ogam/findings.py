"""What `ogam doctor` reports."""

from collections.abc import Callable
from typing import NamedTuple

from ogam.errors import describe_error, explain_missing_module


class Finding(NamedTuple):
    """`detail` says how to fix what is not ok."""

    check: str
    ok: bool
    detail: str

    def __str__(self) -> str:
        return f"{'ok  ' if self.ok else 'FIX '} {self.check}: {self.detail}"


def attempt(check: str, look: Callable[[], str]) -> Finding:
    try:
        with explain_missing_module():
            return Finding(check, True, look())
    except Exception as error:  # a user's model may raise anything, and the other checks still count
        return Finding(check, False, describe_error(error))
