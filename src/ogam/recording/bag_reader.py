"""Recorded episodes as traces."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ogam.errors import OgamError
from ogam.monitor.trace import HAND, Trace
from ogam.perception.shares import is_valid
from ogam.policy.interface import NO_ATTENTION
from ogam.recording.assembly import assemble
from ogam.recording.labels import read_labels
from ogam.recording.problems import Problem
from ogam.recording.records import Attention, Roles, picture_of
from ogam.recording.signals import LIVE_COLUMNS, LiveSignals, comparison_signals
from ogam.viewpoint import thumbnail


class Recorded(NamedTuple):
    """A trace with the messages behind each of its rows. Tables have none."""

    trace: Trace
    path: Path
    queries: Sequence[tuple[Attention, Roles]] = ()


def read_bag(files: Sequence[Path]) -> Iterator[Recorded | Problem]:
    """The episodes in the storage files of one folder, with the labels that they were given since."""
    folder = files[0].parent
    labels = read_labels(folder)
    for parts in assemble(files):
        if isinstance(parts, Problem):
            yield parts
            continue
        try:
            queries = parts.queries()
            trace = _trace(queries, parts.outcome.outcome if parts.outcome else "unlabelled")
        except OgamError as error:
            yield Problem("damaged", parts.episode, str(error))
        else:
            trace = labels[trace.id].apply(trace) if trace.id in labels else trace
            yield Recorded(trace, folder, queries[: len(trace.times)])


def _trace(queries: Sequence[tuple[Attention, Roles]], outcome: str) -> Trace:
    first, first_roles = queries[0]
    episode, setup = first.query.episode, first_roles.setup
    columns = HAND if setup.policy.attention == NO_ATTENTION else LIVE_COLUMNS
    times, rows, competitors, previous, live_signals = [], [], [], None, LiveSignals(episode.named)
    for attention, roles in queries:
        if not is_valid(attention.decision.attention, setup.policy):
            raise OgamError(f"the attention map of query {roles.query} is not valid")
        shares, signals = live_signals(attention, roles.masks)
        actions = attention.decision.actions
        if previous is None or (np.isfinite(actions).all() and actions.shape[1] == previous.shape[1]):
            others = comparison_signals(attention, previous, setup.policy.executed)
        elif len(rows) + 1 < len(queries):  # as the last, they are what stopped the arm
            raise OgamError(f"the actions of query {roles.query} are not valid")
        times.append(attention.query.time)
        rows.append(np.append(signals[-len(columns) :], list(others.values())))
        competitors.append(shares.competitor_name)
        previous = actions
    if len({len(row) for row in rows}) > 1:
        raise OgamError("the policy's outputs change shape")
    if not (np.isfinite(rows).all() and times[0] == 0 and (np.diff(times) > 0).all()):
        raise OgamError("a signal is not finite, or time does not advance")
    return Trace(
        id=episode.id,
        task=episode.task,
        outcome=outcome,
        times=np.array(times),
        columns=(*columns, *others),
        values=np.array(rows),
        instruction=episode.instruction,
        named=episode.named,
        competitors=tuple(competitors),
        enforced=first_roles.mode == "enforce",
        setup=setup.facts(),
        view=None if setup.mask_source.startswith("simulator") else thumbnail(picture_of(first)),
    )
