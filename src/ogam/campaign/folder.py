"""A campaign's folder. A trial appears in it whole, result and bag together, or not at all."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ogam.campaign.trial import Finished, TrialResult
from ogam.errors import OgamError
from ogam.files import write_atomically
from ogam.recording.campaign_json import read_json, serialise

_MANIFEST, _RESULT, _LOCK = "campaign.json", "result.json", ".lock"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.episodes = path / "episodes"
        self._draft = path / ".draft"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Only one campaign may write to it. The lock goes with the process, however that ends."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if not (self.path / _MANIFEST).exists() and any(self.path.glob("[!.]*")):
                raise OgamError(f"{self.path} holds other files; give a new folder as --output")
            lock = (self.path / _LOCK).open("w")
        except OSError as error:
            raise OgamError(f"cannot use {self.path} as a folder: {error.strerror}") from error
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise OgamError(f"another campaign is running in {self.path}") from None
            shutil.rmtree(self._draft, ignore_errors=True)
            yield

    def check(self, facts: dict[str, Any]) -> None:
        """Refuse to go on with trials that were run under other facts."""
        if not any(self.episodes.glob("*")):
            return
        recorded = read_json(self.path / _MANIFEST)
        # A parameter that a newer OGAM has added is in neither's way.
        if changed := [name for name in facts if recorded.get(name, facts[name]) != facts[name]]:
            name = changed[0]
            values = "" if name.endswith("digest") else f" ({recorded[name]}, not {facts[name]})"
            raise OgamError(
                f"{self.path} was begun with another {name.removesuffix(' digest')}{values};"
                " resume it as it was, or give a new folder as --output"
            )

    def begin(self, facts: dict[str, Any]) -> None:
        self.check(facts)
        write_atomically(self.path / _MANIFEST, serialise(facts))

    def has(self, key: str) -> bool:
        return (self.episodes / key).exists()

    def read(self, key: str) -> TrialResult:
        try:
            return read_json(self.episodes / key / _RESULT)
        except OgamError as error:
            raise OgamError(f"{error}; delete its folder to run that trial again") from None

    def add(self, key: str, finished: Finished) -> None:
        for name, content in (finished.bag | {_RESULT: serialise(finished.result)}).items():
            write_atomically(self._draft / name, content)
        try:
            self.episodes.mkdir(exist_ok=True)
            self._draft.rename(self.episodes / key)
        except OSError as error:
            raise OgamError(f"cannot write {self.episodes / key}: {error.strerror}") from error
