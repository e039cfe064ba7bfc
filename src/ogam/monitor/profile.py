"""A calibrated monitor, and its file."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel

from ogam.errors import OgamError
from ogam.files import write_atomically
from ogam.monitor.default import DefaultModel
from ogam.monitor.paper import PaperModel
from ogam.monitor.rule import Arrays, Model, Rule
from ogam.monitor.setups import differences
from ogam.monitor.trace import Facts, Trace
from ogam.text import task_key

FORMAT_VERSION = 1
MODELS: dict[str, type[PaperModel] | type[DefaultModel]] = {"paper": PaperModel, "default": DefaultModel}


class KnownTask(NamedTuple):
    instruction: str
    named: tuple[str, ...]
    successes: int


class ReferenceUse(NamedTuple):
    task: int
    borrowed: bool


class _Description(BaseModel):
    rule: Rule
    tasks: list[KnownTask]
    q: float
    calibration: str
    setup: dict[str, str | list[float]]


@dataclass(frozen=True)
class Profile:
    """One policy's references, band and threshold `q`, and the set-up that they hold for.

    `scores` are the calibration scores, and `episodes` the digests of the successes used.
    `calibration` is `leave-one-out` or `split`. `view` is what the camera usually showed, or empty.
    """

    rule: Rule
    model: Model
    tasks: list[KnownTask]
    q: float
    scores: np.ndarray
    calibration: str
    setup: Facts
    episodes: np.ndarray
    view: np.ndarray

    def was_calibrated_on(self, trace: Trace) -> bool:
        return bool((self.episodes == np.uint64(trace.digest)).any())

    def find(self, task: str, named: tuple[str, ...] = ()) -> ReferenceUse | None:
        """The task's own references, else those with its action and the most objects in common."""
        key = task_key(task)
        keys = [task_key(known.instruction) for known in self.tasks]
        if key in keys:
            return ReferenceUse(keys.index(key), borrowed=False)
        shared = [
            len(set(named) & set(known.named)) * (other.split()[:1] == key.split()[:1])
            for known, other in zip(self.tasks, keys, strict=True)
        ]
        if max(shared) == 0 or "attention" not in self.rule.groups:
            return None
        return ReferenceUse(shared.index(max(shared)), borrowed=True)

    def check_fits(self, setup: Facts) -> None:
        if changes := differences(self.setup, setup):
            raise OgamError(f"the profile was calibrated for another set-up: {'; '.join(changes)}")

    def save(self, path: Path) -> None:
        """As safetensors: arrays and JSON, so that opening a profile runs no code."""
        description = _Description(
            rule=self.rule, tasks=self.tasks, q=self.q, calibration=self.calibration, setup=dict(self.setup)
        ).model_dump_json()
        arrays = {
            name: np.ascontiguousarray(a)
            for name, a in (
                self.model.arrays | {"scores": self.scores, "episodes": self.episodes, "view": self.view}
            ).items()
        }
        header = {
            "format_version": FORMAT_VERSION,
            "description": description,
            "checksum": _checksum(description, arrays),
        }
        write_atomically(path, safetensors.numpy.save(arrays, {"ogam_profile": json.dumps(header)}))

    @classmethod
    def load(cls, path: Path) -> "Profile":
        if not path.is_file():
            raise OgamError(f"the profile {path} does not exist")
        try:
            with safetensors.safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {})["ogam_profile"])
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if header["format_version"] != FORMAT_VERSION:
                raise OgamError(f"{path} has format {header['format_version']}; upgrade OGAM to open it")
            if header["checksum"] != _checksum(header["description"], arrays):
                raise OgamError(f"the profile {path} is damaged: its checksum does not match")
            about = _Description.model_validate_json(header["description"])
            scores, episodes, view = (
                arrays.pop("scores"),
                arrays.pop("episodes"),
                arrays.pop("view", np.empty(0)),
            )
            model = MODELS[about.rule.name](about.rule, arrays)
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError, OSError) as error:
            raise OgamError(f"{path} is not a profile, or is damaged") from error
        return cls(
            about.rule, model, about.tasks, about.q, scores, about.calibration, about.setup, episodes, view
        )


def _checksum(description: str, arrays: Arrays) -> str:
    digest = hashlib.sha256(description.encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].dtype}{arrays[name].shape}".encode() + arrays[name].tobytes())
    return digest.hexdigest()
