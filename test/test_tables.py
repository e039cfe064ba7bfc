"""Episode tables as people save them."""

import numpy as np
import pytest

from ogam.errors import OgamError
from ogam.recording.sources import load_episodes
from synthetic import successes, table_rows, write_table

TRACES = successes(np.random.default_rng(0), 3)
HEADER, *BODY = table_rows(TRACES)
EXPECTED = [(trace.id, trace.outcome, trace.digest) for trace in TRACES]


def read(tmp_path, rows, **dialect):
    episodes = load_episodes([write_table(tmp_path / "table.csv", rows, **dialect)])
    return [(trace.id, trace.outcome, trace.digest) for trace in episodes.traces], episodes.problems


def with_cell(column, value, row=1):
    rows = [list(each) for each in (HEADER, *BODY)]
    rows[row][HEADER.index(column)] = value
    return rows


@pytest.mark.parametrize(
    ("rows", "dialect"),
    [
        ([HEADER, *BODY], {}),
        ([HEADER, *BODY], {"delimiter": "\t", "lineterminator": "\r"}),
        ([HEADER, *([cell.replace(".", ",") for cell in row] for row in BODY)], {"delimiter": ";"}),
        (
            [
                [f" {cell.upper()} " for cell in HEADER],
                *([r[0], r[1].title(), r[2].upper(), *r[3:]] for r in BODY),
            ],
            {},
        ),
        ([["\ufeffRollouts, January"], [], HEADER, [""] * 10, *BODY[:9], [], HEADER, *BODY[9:]], {}),
        ([["note", *row[::-1], ""] for row in (HEADER, *BODY)], {}),
        (
            [HEADER, *sorted(BODY, key=lambda row: float(row[3]) if row[3] == "0.0" else 99 - float(row[3]))],
            {},
        ),
        ([HEADER, *([row[0], *(row[1:3] if row[3] == "0.0" else ["", ""]), *row[3:]] for row in BODY)], {}),
        ([HEADER, *([*row[:3], repr(float(row[3]) + 1024), *row[4:]] for row in BODY)], {}),
    ],
    ids=[
        "clean",
        "tabs",
        "decimal-commas",
        "letter-case",
        "title-and-gaps",
        "column-order",
        "unsorted",
        "said-once",
        "late-start",
    ],
)
def test_common_variations_give_the_clean_result(tmp_path, rows, dialect):
    assert read(tmp_path, rows, **dialect) == (EXPECTED, [])


@pytest.mark.parametrize(
    ("rows", "why"),
    [
        (with_cell("named", "n/a"), "line 2: named is 'n/a'"),
        (with_cell("motion_x", "inf"), "not finite"),
        (with_cell("named", "35"), "outside 0 to 1"),
        (with_cell("outcome", "failure"), "disagree on the outcome"),
        (with_cell("time", "0.25"), "same time"),
        (with_cell("time", "25000"), "in seconds"),
        ([HEADER, BODY[0][:5], *BODY[1:]], "line 2 has 5 cells"),
        ([HEADER, [*BODY[0], "7"], *BODY[1:]], "line 2 has 11 cells"),
    ],
)
def test_a_damaged_episode_is_named_and_the_others_are_kept(tmp_path, rows, why):
    episodes, (problem,) = read(tmp_path, rows)
    assert episodes == EXPECTED[1:]
    assert problem[:2] == ("damaged", TRACES[0].id) and why in problem.why


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no header"),
        ([HEADER], "no usable episodes"),
        (with_cell("gripper", "griper", row=0), "missing the column gripper"),
        (with_cell("rest", "named", row=0), "appears twice"),
        ([row[:4] for row in (HEADER, *BODY)], "needs the columns"),
        (with_cell("episode", ""), "line 2 names no episode"),
        (with_cell("instruction", "x" * 200_000), "longer than"),
    ],
)
def test_an_unreadable_table_is_one_error(tmp_path, rows, message):
    with pytest.raises(OgamError, match=message):
        read(tmp_path, rows)


def test_a_task_column_groups_paraphrases(tmp_path):
    rows = [[*HEADER, "task"], *([*row, "tidy up"] for row in BODY)]
    traces = load_episodes([write_table(tmp_path / "t.csv", rows)]).traces
    assert [(trace.task, trace.instruction) for trace in traces] == [
        ("tidy up", t.instruction) for t in TRACES
    ]


def test_copies_and_unlabelled_episodes_are_set_aside_by_name(tmp_path):
    first = [row for row in BODY if row[0] == TRACES[0].id]
    copy, open_ended = (
        [["copy", *row[1:]] for row in first],
        [["open", row[1], "", *row[3:]] for row in first],
    )
    episodes = load_episodes(
        [write_table(tmp_path / "t.csv", [HEADER, *BODY, *first, *copy, *open_ended])]
    ).labelled()
    assert [trace.id for trace in episodes.traces] == [trace.id for trace in TRACES]
    assert [p[:2] for p in episodes.problems] == [
        ("duplicate", TRACES[0].id),
        ("duplicate", "copy"),
        ("unlabelled", "open"),
    ]


def test_two_tables_may_number_their_episodes_alike(tmp_path):
    for name, trace in zip("ab", TRACES, strict=False):
        write_table(
            tmp_path / f"{name}.csv", [HEADER, *(["0", *row[1:]] for row in BODY if row[0] == trace.id)]
        )
    assert [trace.id for trace in load_episodes([tmp_path]).traces] == ["0", f"0 ({tmp_path / 'b.csv'})"]
