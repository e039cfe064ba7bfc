"""Episodes out of a bag's messages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ogam.errors import OgamError
from ogam.monitor.trace import HAND, Trace
from ogam.perception.shares import is_valid
from ogam.policy.interface import NO_ATTENTION
from ogam.recording.codec import decode
from ogam.recording.labels import read_labels
from ogam.recording.problems import Problem
from ogam.recording.records import FORMAT_VERSION, TOPICS, Attention, Outcome, Roles, picture_of
from ogam.recording.signals import LIVE_COLUMNS, LiveSignals, comparison_signals
from ogam.recording.storage import read_messages
from ogam.viewpoint import thumbnail

_KINDS: dict[str, Any] = {TOPICS[kind]: kind for kind in (Attention, Roles, Outcome)}
_MOST_OPEN = 8  # episodes still waiting for messages; one robot runs one at a time


class Recorded(NamedTuple):
    """A trace with the messages behind each of its rows. Tables have none."""

    trace: Trace
    path: Path
    queries: Sequence[tuple[Attention, Roles]] = ()


@dataclass
class _Parts:
    """Topics are recorded in any order, so an episode is put together by query number."""

    attention: dict[int, Attention] = field(default_factory=dict)
    roles: dict[int, Roles] = field(default_factory=dict)
    outcome: Outcome | None = None

    @property
    def complete(self) -> bool:
        expected = self.outcome.ending.queries if self.outcome else None
        return len(self.attention) == len(self.roles) == expected


def read_bag(files: Sequence[Path], labelled: bool = True) -> Iterator[Recorded | Problem]:
    """The episodes in the storage files of one folder, holding about one in memory at a time."""
    folder = files[0].parent
    labels = read_labels(folder) if labelled else {}
    for item in _episodes(files):
        if isinstance(item, Problem):
            yield item
            continue
        episode, parts = item
        try:
            trace, queries = _trace(parts)
        except OgamError as error:
            yield Problem("damaged", episode, str(error))
        else:
            trace = labels[episode].apply(trace) if episode in labels else trace
            yield Recorded(trace, folder, queries[: len(trace.times)])


def _episodes(files: Sequence[Path]) -> Iterator[tuple[str, _Parts] | Problem]:
    open_episodes: dict[str, _Parts] = {}
    for path in files:
        try:
            for topic, data in read_messages(path, _KINDS):
                record = _decode(topic, data)
                episode = _file_under_episode(record, open_episodes)
                if open_episodes[episode].complete:
                    yield episode, open_episodes.pop(episode)
                while len(open_episodes) > _MOST_OPEN:
                    oldest = next(iter(open_episodes))
                    yield oldest, open_episodes.pop(oldest)
        except OgamError as error:
            yield Problem("damaged", str(path), str(error))
    yield from open_episodes.items()


def _decode(topic: str, data: bytes) -> Attention | Roles | Outcome:
    # The version is the first field of Roles, so it can be read whatever follows it.
    if _KINDS[topic] is Roles and len(data) > 4 and data[4] > FORMAT_VERSION:
        raise OgamError(f"written in format {data[4]} by a newer OGAM; upgrade to read it")
    return decode(_KINDS[topic], data)


def _file_under_episode(record: Attention | Roles | Outcome, episodes: dict[str, _Parts]) -> str:
    if isinstance(record, Attention):
        episode = record.query.episode.id
        episodes.setdefault(episode, _Parts()).attention[record.query.index] = record
    elif isinstance(record, Roles):
        episode = record.episode
        episodes.setdefault(episode, _Parts()).roles[record.query] = record
    else:
        episode = record.ending.episode.id
        episodes.setdefault(episode, _Parts()).outcome = record
    return episode


def _trace(parts: _Parts) -> tuple[Trace, list[tuple[Attention, Roles]]]:
    judged = sorted(parts.attention.keys() & parts.roles.keys())
    if not judged:
        raise OgamError("no query has both /ogam/attention and /ogam/roles")
    # The last query may still have been on its way when the episode ended.
    expected = max(judged[-1] + 1, parts.outcome.ending.queries - 1 if parts.outcome else 0)
    if len(judged) < expected:
        raise OgamError(f"{expected - len(judged)} of its {expected} queries are missing")
    queries = [(parts.attention[index], parts.roles[index]) for index in judged]
    episode, setup = queries[0][0].query.episode, queries[0][1].setup

    columns = HAND if setup.policy.attention == NO_ATTENTION else LIVE_COLUMNS
    rows, competitors, previous, live_signals = [], [], None, LiveSignals(episode.named)
    for attention, roles in queries:
        if not is_valid(attention.decision.attention, setup.policy):
            raise OgamError(f"the attention map of query {roles.query} is not valid")
        shares, signals = live_signals(attention, roles.masks)
        others = comparison_signals(attention, previous, setup.policy.executed)
        rows.append(np.append(signals[-len(columns) :], list(others.values())))
        competitors.append(shares.competitor_name)
        previous = attention.decision.actions
    times = np.array([attention.query.time for attention, _ in queries])
    if len({len(row) for row in rows}) > 1:
        raise OgamError("the policy's outputs change shape")
    if not (np.isfinite(rows).all() and times[0] == 0 and (np.diff(times) > 0).all()):
        raise OgamError("a signal is not finite, or time does not advance")
    trace = Trace(
        id=episode.id,
        task=episode.task,
        outcome=parts.outcome.outcome if parts.outcome else "unlabelled",
        times=times,
        columns=(*columns, *others),
        values=np.array(rows),
        instruction=episode.instruction,
        named=episode.named,
        competitors=tuple(competitors),
        enforced=queries[0][1].mode == "enforce",
        setup=setup.facts(),
        view=None if setup.mask_source.startswith("simulator") else thumbnail(picture_of(queries[0][0])),
    )
    return trace, queries
