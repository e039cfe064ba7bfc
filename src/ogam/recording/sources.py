"""Episodes from whatever a user points at: bags, tables, and folders of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ogam.errors import OgamError
from ogam.monitor.trace import SUCCESSES, Trace
from ogam.progress import progress
from ogam.recording import storage, tables
from ogam.recording.assembly import EpisodeParts, PackedQueries, assemble
from ogam.recording.bag_reader import Recorded, read_bag
from ogam.recording.labels import Label, LabelledOutcome, write_label
from ogam.recording.problems import Problem

_LONGEST_QUERY = 2.0  # seconds that an episode may go on after its last query


@dataclass
class Episodes:
    """What was read, and an account of everything that was not."""

    traces: list[Trace] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def labelled(self) -> "Episodes":
        """Only distinct episodes that ran to a known outcome."""
        kept = Episodes(problems=list(self.problems))
        originals: dict[int, Trace] = {}
        # A reference that is also listed as a success should survive as the reference.
        for trace in sorted(self.traces, key=lambda trace: trace.outcome != "reference"):
            if trace.outcome == "stopped":
                kept.problems.append(Problem("stopped", trace.id, "so its outcome is unknown"))
            elif trace.outcome == "unlabelled":
                kept.problems.append(Problem("unlabelled", trace.id, "see `ogam label`"))
            elif (original := originals.setdefault(trace.digest, trace)) is not trace:
                kept.problems.append(Problem("duplicate", trace.id, f"a copy of {original.id}"))
        distinct = set(originals.values())
        kept.traces = [trace for trace in self.traces if trace in distinct]
        return kept


def load_episodes(sources: Sequence[Path]) -> Episodes:
    episodes = Episodes()
    for item in stream_episodes(sources):
        if isinstance(item, Problem):
            episodes.problems.append(item)
        else:
            episodes.traces.append(item.trace)
    if not episodes.traces:
        raise nothing_usable(sources, episodes.problems)
    return episodes


def nothing_usable(sources: Sequence[Path], problems: Sequence[Problem]) -> OgamError:
    first = f": {problems[0].name}: {problems[0].why}" if problems else ""
    return OgamError(f"no usable episodes in {', '.join(map(str, sources))}{first}")


def is_episode_file(path: Path) -> bool:
    return path.is_file() and (storage.is_storage(path) or path.suffix.lower() in tables.SUFFIXES)


def label_episode(source: Path, name: str, outcome: LabelledOutcome, at: float | None = None) -> str:
    """Label the one recorded episode whose id is or contains `name`, and return its id."""
    found = {
        (episode, bag): queries[-1][0].query.time
        for episode, bag, queries in stream_queries([source])
        if name in episode
    }
    found = {key: last for key, last in found.items() if key[0] == name} or found
    episodes = sorted({episode for episode, _ in found})
    if not episodes:
        raise OgamError(f"no bag in {source} has an episode {name!r} (in a table, edit `outcome`)")
    if len(episodes) > 1:
        raise OgamError(f"{name!r} could mean {', '.join(episodes[:5])}")
    if at is not None and outcome not in SUCCESSES:
        raise OgamError("--at is the moment of success, so it goes with success or reference")
    if at is not None and not 0 < at <= max(found.values()) + _LONGEST_QUERY:
        raise OgamError(f"--at {at:g} is outside the episode, which lasts {max(found.values()):.1f} s")
    for _, bag in found:
        write_label(bag, episodes[0], Label(outcome=outcome, at=at))
    return episodes[0]


def stream_episodes(sources: Sequence[Path]) -> Iterator[Recorded | Problem]:
    """Each episode once, under an id that no other has."""
    seen: dict[str, set[tuple[int, str]]] = defaultdict(set)
    items = (item for source in sources for item in _read_source(source))
    for item in progress(items, "episodes read"):
        if isinstance(item, Problem):
            yield item
            continue
        trace, versions = item.trace, seen[item.trace.id]
        content = trace.digest, trace.outcome
        if content in versions:
            yield Problem("duplicate", trace.id, f"read again from {item.path}")
            continue
        versions.add(content)
        if len(versions) > 1:  # tables often number their episodes from zero
            item = item._replace(trace=replace(trace, id=f"{trace.id} ({item.path})"))
        yield item


def stream_queries(sources: Sequence[Path]) -> Iterator[tuple[str, Path, PackedQueries]]:
    """The id, bag and queries of each whole recorded episode. Far quicker than `stream_episodes`."""
    for files in (files for source in sources for files in _find(source)[0]):
        for parts in assemble(files):
            with suppress(OgamError):
                if isinstance(parts, EpisodeParts):
                    yield parts.episode, files[0].parent, parts.queries()


def _find(source: Path) -> tuple[list[list[Path]], list[Path]]:
    """Each bag's storage files, and the files that may be tables."""
    if source.name == "metadata.yaml" and source.is_file():
        source = source.parent
    if not source.exists():
        raise OgamError(f"{source} does not exist")
    if not source.is_dir():
        return ([[source]], []) if storage.is_storage(source) else ([], [source])
    bags, others = defaultdict[Path, list[Path]](list), list[Path]()
    for path in storage.in_split_order(list(filter(is_episode_file, source.rglob("[!.]*")))):
        (bags[path.parent] if storage.is_storage(path) else others).append(path)
    return list(bags.values()), others


def _read_source(source: Path) -> Iterator[Recorded | Problem]:
    bags, others = _find(source)
    for path in others:
        try:
            yield from (Recorded(i, path) if isinstance(i, Trace) else i for i in tables.read_table(path))
        except tables.NotATable:
            if path == source:
                raise
            yield Problem("ignored", str(path), "not an episode table")
    for files in bags:
        items = read_bag(files)
        nothing = Problem("ignored", str(files[0].parent), "no episode on /ogam/attention and /ogam/roles")
        yield next(items, nothing)
        yield from items
