"""A suite, and the CSV file in which a person reviews and relabels it."""

import csv
import io
import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import zip_longest
from pathlib import Path

from ogam.campaign.poses import ORIENTATIONS, POSITIONS
from ogam.errors import OgamError, unknown
from ogam.language.verdict import VERDICTS
from ogam.recording.tables import open_csv
from ogam.text import task_key

FORMAT_VERSION = 1
MOST_CASES = 100_000
_LONGEST_CELL = 2000  # characters
_OF_THE_SUITE = ("kind", "scene", "format_version")  # on every row, so that they survive sorting
_REQUIRED = ("id", "instruction", "label", "task")
_CHOICES = {"label": VERDICTS, "position": ("", *POSITIONS), "orientation": ("", *ORIENTATIONS)}
_FORMULA = r"(?='*[=+\-@])"


@dataclass(frozen=True)
class Case:
    """One row of a suite.

    Attributes:
        instruction: What the policy is told.
        label: What is expected, one of `VERDICTS`. Like `reason`, it has no effect on a rollout.
        task: The canonical wording of the goal that is scored.
        group: The template, the paraphrase type or the conflict family.
        pair: For a conflict, the id of its valid case.
        target: For a conflict, the object that a policy approaches if it keeps pursuing. For a
            repair, the one that is out of place.
        fixture: For a repair, the saved state, which `digest` vouches for.
    """

    id: str
    instruction: str
    label: str
    task: str
    reason: str = ""
    group: str = ""
    level: str = ""
    prompt: str = ""
    pair: str = ""
    target: str = ""
    position: str = ""
    orientation: str = ""
    fixture: str = ""
    digest: str = ""


_COLUMNS = tuple(field.name for field in fields(Case))


@dataclass(frozen=True)
class Suite:
    kind: str
    scene: str
    cases: tuple[Case, ...]

    def as_csv(self) -> str:
        """Without the columns that no case uses."""
        columns = [name for name in _COLUMNS if any(getattr(case, name) for case in self.cases)]
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow([*columns, *_OF_THE_SUITE])
        for case in self.cases:
            cells = [*(getattr(case, name) for name in columns), self.kind, self.scene, str(FORMAT_VERSION)]
            writer.writerow(re.sub(f"^{_FORMULA}", "'", cell.strip()) for cell in cells)
        return text.getvalue()

    def sample(self, size: int, seed: int) -> "Suite":
        """`size` cases, spread evenly over groups, levels and prompts, and their valid cases besides."""
        rng, pairs = random.Random(seed), {case.pair for case in self.cases}
        strata = defaultdict(list)
        for case in rng.sample(self.cases, len(self.cases)):
            if case.id not in pairs:
                strata[case.group, case.level, case.prompt].append(case)
        chosen = [case for turn in zip_longest(*strata.values()) for case in turn if case][:size]
        kept = {name for case in chosen for name in (case.id, case.pair)}
        return replace(self, cases=tuple(case for case in self.cases if case.id in kept))


def numbered(prefix: str, cases: Sequence[Case]) -> list[Case]:
    """With ids that no spreadsheet takes for a number or a date."""
    width = len(str(len(cases)))
    return [replace(case, id=f"{prefix}-{number:0{width}}") for number, case in enumerate(cases, start=1)]


def read_rows(path: Path, required: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """The line number and the cells, by column, of each row of a file of cases."""
    rows: list[tuple[int, dict[str, str]]] = []
    with open_csv(path, required) as (header, lines):
        for line, cells in lines:
            if len(rows) == MOST_CASES:
                raise OgamError(f"more than {MOST_CASES} cases")
            if any(map(str.strip, cells[len(header) :])):
                raise OgamError(f"line {line} has {len(cells)} cells, not {len(header)}")
            if max(map(len, cells)) > _LONGEST_CELL:
                raise OgamError(f"line {line} has a cell of more than {_LONGEST_CELL} characters")
            plain = (re.sub(f"^'{_FORMULA}", "", cell.strip()) for cell in cells)
            row = dict(zip_longest(header, plain, fillvalue=""))
            if empty := [name for name in required if not row[name]]:
                raise OgamError(f"line {line} has no {empty[0]}")
            rows.append((line, row))
        if not rows:
            raise OgamError("no cases")
    return rows


def read_suite(path: Path) -> Suite:
    rows = read_rows(path, _REQUIRED)
    try:
        kind, scene, version = (_only_value(name, [row for _, row in rows]) for name in _OF_THE_SUITE)
        if not re.fullmatch(rf"{FORMAT_VERSION}([.,]0*)?", version):
            raise OgamError(f"its format_version is {version}, and this OGAM reads {FORMAT_VERSION}")
        cases: dict[str, Case] = {}
        for line, row in rows:
            case = _case(line, row)
            if cases.setdefault(case.id, case) != case:
                raise OgamError(f"line {line}: another case has the id {case.id!r}")
        for case in cases.values():
            if case.pair and (case.pair not in cases or cases[case.pair].pair):
                raise OgamError(f"{case.id} is paired with {case.pair!r}, which is not a valid case in it")
    except OgamError as error:
        raise OgamError(f"{path}: {error}") from None
    return Suite(task_key(kind), scene, tuple(cases.values()))


def _only_value(name: str, rows: Sequence[dict[str, str]]) -> str:
    """A row that someone has added may leave it empty."""
    spellings = Counter(row[name] for row in rows if row.get(name))
    values = list({task_key(cell): cell for cell in sorted(spellings, key=spellings.__getitem__)}.values())
    if len(values) != 1:
        raise OgamError(f"the column {name} must hold one value, not {' and '.join(values[:2]) or 'none'}")
    return values[0]


def _case(line: int, row: dict[str, str]) -> Case:
    cells = {name: row.get(name, "") for name in _COLUMNS}
    cells |= {name: cells[name].lower() for name in ("id", "pair", "group")}
    cells |= {name: cells[name].upper() for name in ("level", "prompt")}
    cells |= {name: task_key(cells[name]) for name in ("task", "target", *_CHOICES)}
    for name, choices in _CHOICES.items():
        if cells[name] not in choices:
            raise OgamError(f"line {line}: {unknown(name, row[name], filter(None, choices))}")
    if cells["pair"] and not cells["target"]:
        raise OgamError(f"line {line} has a pair but no target")
    return Case(**cells)
