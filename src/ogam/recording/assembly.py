"""A bag's messages, sorted into episodes. Pictures and masks stay compressed until they are read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, overload

from ogam.errors import OgamError
from ogam.recording.codec import from_message, parse
from ogam.recording.problems import Problem
from ogam.recording.records import FORMAT_VERSION, TOPICS, Attention, Outcome, Roles
from ogam.recording.storage import read_messages

_KINDS: dict[str, Any] = {TOPICS[kind]: kind for kind in (Attention, Roles, Outcome)}
_MOST_OPEN = 8  # episodes still waiting for messages; one robot runs one at a time

JudgedQuery = tuple[Attention, Roles]


class PackedQueries(Sequence[JudgedQuery]):
    """Decodes a query each time that it is asked for, since an hour of masks would take gigabytes."""

    def __init__(self, messages: list[tuple[Any, Any]]) -> None:
        self._messages = messages

    def __len__(self) -> int:
        return len(self._messages)

    @overload
    def __getitem__(self, index: int) -> JudgedQuery: ...
    @overload
    def __getitem__(self, index: slice) -> "PackedQueries": ...
    def __getitem__(self, index: int | slice) -> "JudgedQuery | PackedQueries":
        if isinstance(index, slice):
            return PackedQueries(self._messages[index])
        attention, roles = self._messages[index]
        return from_message(Attention, attention), from_message(Roles, roles)


@dataclass
class EpisodeParts:
    """Topics are recorded in any order, so an episode is put together by query number."""

    episode: str
    attention: dict[int, Any] = field(default_factory=dict)
    roles: dict[int, Any] = field(default_factory=dict)
    outcome: Outcome | None = None

    @property
    def is_complete(self) -> bool:
        expected = self.outcome.ending.queries if self.outcome else None
        return len(self.attention) == len(self.roles) == expected

    def queries(self) -> PackedQueries:
        """Raises OgamError if any is missing."""
        judged = sorted(self.attention.keys() & self.roles.keys())
        if not judged:
            raise OgamError("no query has both /ogam/attention and /ogam/roles")
        # The last query may still have been on its way when the episode ended.
        expected = max(judged[-1] + 1, self.outcome.ending.queries - 1 if self.outcome else 0)
        if len(judged) < expected:
            raise OgamError(f"{expected - len(judged)} of its {expected} queries are missing")
        return PackedQueries([(self.attention[index], self.roles[index]) for index in judged])


def assemble(files: Sequence[Path]) -> Iterator[EpisodeParts | Problem]:
    """From the storage files of one folder, holding about one episode in memory at a time."""
    waiting: dict[str, EpisodeParts] = {}
    for path in files:
        damage = ""
        try:
            for topic, data in read_messages(path, _KINDS):
                _check_version(topic, data)
                try:
                    parts = _file_under_episode(_KINDS[topic], data, waiting)
                except OgamError as error:  # it costs its own episode, and no other
                    damage = damage or str(error)
                    continue
                if parts.is_complete:
                    yield waiting.pop(parts.episode)
                if len(waiting) > _MOST_OPEN:
                    yield waiting.pop(next(iter(waiting)))
        except OgamError as error:
            damage = str(error)
        if damage:
            yield Problem("damaged", str(path), damage)
    yield from waiting.values()


def _check_version(topic: str, data: bytes) -> None:
    # It is the first field of Roles, so it can be read whatever follows it.
    if _KINDS[topic] is Roles and len(data) > 4 and data[4] > FORMAT_VERSION:
        raise OgamError(f"written in format {data[4]} by a newer OGAM; upgrade to read it")


def _file_under_episode(kind: type, data: bytes, waiting: dict[str, EpisodeParts]) -> EpisodeParts:
    def parts_of(episode: str) -> EpisodeParts:
        return waiting.setdefault(episode, EpisodeParts(episode))

    message = parse(kind, data)
    if kind is Attention:
        parts = parts_of(message.query.episode.id)
        parts.attention[message.query.index] = message
    elif kind is Roles:
        parts = parts_of(message.episode)
        parts.roles[message.query] = message
    else:
        parts = parts_of(message.ending.episode.id)
        parts.outcome = from_message(Outcome, message)
    return parts
