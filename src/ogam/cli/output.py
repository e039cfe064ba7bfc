"""What a command hands back."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ogam.findings import Finding


class Output(NamedTuple):
    """`data` is printed with --json, and `text` without."""

    data: dict[str, Any]
    text: str = ""
    status: int = 0


def of_findings(findings: Sequence["Finding"], *remarks: str) -> Output:
    data = {"checks": [finding._asdict() for finding in findings], "ok": all(f.ok for f in findings)}
    return Output(data, "\n".join([*map(str, findings), *remarks]))
