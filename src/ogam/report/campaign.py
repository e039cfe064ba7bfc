"""A campaign's sections as a page, as text and as JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ogam.campaign.results import Results, as_expected
from ogam.evaluation.statistics import wilson
from ogam.report.sections import Entry, Mean, Rate, Section, describe
from ogam.report.table import aligned
from ogam.report.templates import save_html

MOST_LISTED = 1000  # trials under each heading


def save_page(path: Path, results: Results, sections: Sequence[Section]) -> None:
    trials: dict[str, list[Any]] = {"Not as expected": [], "As expected": [], "Solved at the start": []}
    for row in results.rows:
        judged = "As expected" if as_expected(row) else "Not as expected"
        trials["Solved at the start" if row.get("solved_at_start") else judged].append(row)
    save_html(
        path,
        "campaign.html",
        title="OGAM campaign",
        description=describe(results),
        sections=sections,
        trials=trials,
        most=MOST_LISTED,
    )


def as_text(sections: Sequence[Section]) -> str:
    return "\n\n".join(
        section.title + "\n" + aligned([list(map(str, row)) for row in (section.headings, *section.rows)])
        for section in sections
    )


def as_json(sections: Sequence[Section]) -> dict[str, list[dict[str, Any]]]:
    return {
        section.title: [dict(zip(section.headings, map(_value, row), strict=True)) for row in section.rows]
        for section in sections
    }


def _value(cell: Entry) -> Any:
    if isinstance(cell, Rate):
        return {"count": cell.hits, "total": cell.total} | (wilson(*cell)._asdict() if cell.total else {})
    if isinstance(cell, Mean):
        return {"total": cell.total} | cell.estimate._asdict()
    return cell
