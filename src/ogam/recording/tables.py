"""CSV as people save it, and episode tables: one row per policy query."""

import csv
import math
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from ogam.errors import OgamError
from ogam.monitor.trace import LONGEST_EPISODE, MOTION_PREFIX, ROLES, Trace
from ogam.recording.problems import Problem
from ogam.text import task_key

SUFFIXES = (".csv", ".tsv")
_TEXTS = ("instruction", "task", "outcome")
_REQUIRED = ("episode", "instruction", "outcome", "time")
_OUTCOMES = ("reference", "success", "failure", "")
_HEADER_WITHIN = 20  # lines
_LONGEST_LINE = 100_000  # characters
_MOST_SIGNALS = 256


class NotATable(OgamError):
    """A file without the header that was looked for."""


Lines = Iterator[tuple[int, list[str]]]  # each row's line number and cells


@dataclass
class _Rows:
    numbers: "array[float]" = field(default_factory=lambda: array("d"))
    texts: set[tuple[str, ...]] = field(default_factory=set)
    damage: str = ""


@contextmanager
def open_csv(path: Path, required: Sequence[str]) -> Iterator[tuple[list[str], Lines]]:
    """The column names in lower case, and the rows that hold something. Errors get the file's name."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = _lines(file)
            header, separator, skipped = _find_header(lines, required)
            if repeated := next((name for name in header if name and header.count(name) > 1), None):
                raise OgamError(f"the column {repeated} appears twice")
            _require(required, header)
            yield header, _filled_rows(lines, header, separator, skipped)
    except UnicodeDecodeError:
        raise OgamError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    except (OSError, csv.Error) as error:
        raise OgamError(f"cannot read {path}: {error}") from error
    except OgamError as error:
        raise type(error)(f"{path}: {error}") from None


def read_table(path: Path) -> Iterator[Trace | Problem]:
    with open_csv(path, _REQUIRED) as (header, lines):
        signals, episodes = _read_rows(header, lines)
    for episode in list(episodes):
        try:
            yield from _traces(episode, episodes.pop(episode), signals)
        except OgamError as error:
            yield Problem("damaged", episode, str(error))


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise OgamError(f"a line is longer than {_LONGEST_LINE} characters")
        yield line


def _find_header(lines: Iterator[str], required: Sequence[str]) -> tuple[list[str], str, int]:
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), start=1):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            header = _names(cells)
            if sum(name in header for name in required) >= 2:
                return header, separator, number
    raise NotATable(f"no header with the columns {', '.join(required)}")


def _names(cells: list[str]) -> list[str]:
    return ["_".join(cell.replace("-", " ").lower().split()) for cell in cells]


def _require(names: Sequence[str], header: list[str]) -> None:
    if missing := [name for name in names if name not in header]:
        raise OgamError(f"missing the column {', '.join(missing)}")


def _filled_rows(lines: Iterator[str], header: list[str], separator: str, skipped: int) -> Lines:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        # Files joined end to end repeat the header.
        if any(map(str.strip, cells)) and not (_names(cells[:1]) == header[:1] and _names(cells) == header):
            yield skipped + reader.line_num, cells


def _signal_columns(header: list[str]) -> tuple[str, ...]:
    roles = ROLES if any(role in header for role in ROLES) else ()
    _require(roles, header)
    signals = (*roles, *sorted(name for name in header if name.startswith(MOTION_PREFIX)))
    if not 0 < len(signals) <= _MOST_SIGNALS:
        raise OgamError(
            f"needs the columns {', '.join(ROLES)}, or 1 to {_MOST_SIGNALS} named {MOTION_PREFIX}*"
        )
    return signals


def _read_rows(header: list[str], lines: Lines) -> tuple[tuple[str, ...], dict[str, _Rows]]:
    signals = _signal_columns(header)
    numeric = [header.index(name) for name in ("time", *signals)]
    textual = [header.index(name if name in header else "instruction") for name in _TEXTS]
    key, width = header.index("episode"), max(*numeric, *textual, header.index("episode")) + 1
    episodes: dict[str, _Rows] = {}
    for line, cells in lines:
        episode = cells[key].strip() if len(cells) > key else ""
        if not episode:
            raise OgamError(f"line {line} names no episode")
        rows = episodes.get(episode) or episodes.setdefault(episode, _Rows())
        if len(cells) < width or any(cell.strip() for cell in cells[len(header) :]):
            rows.damage = rows.damage or f"line {line} has {len(cells)} cells, not {len(header)}"
            continue
        rows.texts.add(tuple([cells[column] for column in textual]))
        try:
            rows.numbers.extend([float(cells[column]) for column in numeric])
        except ValueError:
            values = [_spreadsheet_number(cells[column]) for column in numeric]
            rows.numbers.extend(values)
            if bad := [c for c, value in zip(numeric, values, strict=True) if math.isnan(value)]:
                why = f"line {line}: {header[bad[0]]} is {cells[bad[0]]!r}, not a number"
                rows.damage = rows.damage or why
    return signals, episodes


def _spreadsheet_number(cell: str) -> float:
    """A decimal comma or a typographic minus; NaN for anything else."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def _traces(episode: str, rows: _Rows, signals: tuple[str, ...]) -> Iterator[Trace | Problem]:
    if rows.damage:
        raise OgamError(rows.damage)
    instruction, task, outcome = (
        _only_value(name, values) for name, values in zip(_TEXTS, zip(*rows.texts, strict=True), strict=True)
    )
    if task_key(outcome) not in _OUTCOMES:
        raise OgamError(f"its outcome {outcome!r} is not reference, success, failure or empty")
    if not (task or instruction):
        raise OgamError("it has no instruction")
    table = np.frombuffer(rows.numbers).reshape(-1, 1 + len(signals))
    if not np.isfinite(table).all() or np.abs(table).max() > 1e100:
        raise OgamError("a value is not finite")
    if not (np.diff(table[:, 0]) > 0).all():
        distinct = np.unique(table, axis=0)  # also sorts by time
        if not (np.diff(distinct[:, 0]) > 0).all():
            raise OgamError("two different rows have the same time; do two episodes share this id?")
        if len(distinct) < len(table):
            yield Problem("duplicate", episode, f"{len(table) - len(distinct)} rows are repeated")
        table = distinct
    times, values = table[:, 0] - table[0, 0], table[:, 1:]
    if times[-1] > LONGEST_EPISODE:
        raise OgamError(f"it lasts over {LONGEST_EPISODE:g} s; is `time` in seconds?")
    shares = values[:, : len(ROLES)]
    if signals[: len(ROLES)] == ROLES and not ((shares >= 0) & (shares <= 1.001)).all():
        raise OgamError("an attention share is outside 0 to 1")
    outcome = task_key(outcome) or "unlabelled"
    yield Trace(episode, task or instruction, outcome, times, signals, values, instruction)


def _only_value(name: str, cells: tuple[str, ...]) -> str:
    """The one value of a column within an episode, which need not be repeated on every row."""
    distinct = {task_key(cell): cell.strip() for cell in sorted(cells) if cell.strip()}
    if len(distinct) > 1:
        raise OgamError(f"its rows disagree on the {name}: {' or '.join(distinct.values())}")
    return next(iter(distinct.values()), "")
